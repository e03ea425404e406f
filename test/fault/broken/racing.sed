# The header is copied after the locked read rather than before, which misses a commit in between.
s/if (has_header) link->wal.header = header;/if (has_header) { lock_give_up(link); wal_read_header(\&link->wal, db, \&link->wal.header); return code; }/
