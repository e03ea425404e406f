# The lock-free read never notices that the WAL header has changed.
s/memcmp(header, &handle->wal.header, sizeof \*header) == 0/header/
