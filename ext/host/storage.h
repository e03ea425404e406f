/* Reading and writing the rows of a shadow table: the engine's own, or a `temp` store's marker. */
#ifndef TTLSTORE_HOST_STORAGE_H
#define TTLSTORE_HOST_STORAGE_H

#include "host/private.h"

/* Gives the engine's callbacks. A failure is TTL_STORAGE, with SQLite's code in the handle. */
TtlRows storage_rows(StoreHandle *handle);
/* Reports a result code in that same way. */
TtlStatus storage_status(StoreHandle *handle, int code);

int storage_read_stamp(StoreHandle *handle, int64_t *stamp);
int storage_write_stamp(StoreHandle *handle, int64_t stamp);

#endif
