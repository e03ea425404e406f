/* Reports on a whole store: ttl_stats and ttl_check. */
#ifndef TTLSTORE_STATS_H
#define TTLSTORE_STATS_H

#include "host/registry.h"

/* A Reading that gives the JSON to an sqlite3_context. */
int stats_give(Link *link, void *context);
/* Sets `*damage` to NULL, or to a description that the caller frees. */
int stats_check(Link *link, char **damage);

#endif
