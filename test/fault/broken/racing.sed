# The header is copied after the locked read rather than before, which misses a commit in between.
s/if (has_header) handle->wal.header = header;/if (has_header) { lock_release(handle); wal_read_header(\&handle->wal, handle->connection->db, \&handle->wal.header); return code; }/
