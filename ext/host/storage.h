/* What is in a shadow table: the engine's rows, or a memory store's marker. */
#ifndef TTLSTORE_STORAGE_H
#define TTLSTORE_STORAGE_H

#include "host/registry.h"

/* A failure is TTL_STORAGE, with the code in `link->storage_code`. */
TtlRows storage_rows(Link *link);

/* `*memory_id` is 0 if there is no marker. */
int marker_find(Connection *connection, const char *name, int64_t *memory_id);
int marker_read_stamp(Link *link, int64_t *stamp);
int marker_write_stamp(Link *link, int64_t stamp);

#endif
