/* Reports on a whole store: ttl_stats and ttl_check. */
#ifndef TTLSTORE_SQL_STATS_H
#define TTLSTORE_SQL_STATS_H

#include "host/types.h"

/* This is an AccessReader, which gives the JSON to an sqlite3_context. */
int stats_give(StoreHandle *handle, void *context);
/* Sets `*damage` to NULL, or to a description that the caller frees. */
int stats_check(StoreHandle *handle, char **damage);

#endif
