/*
 * Removing what has expired. No read depends on it: it only frees space. Each removal is logged,
 * so all connections agree on what is left, and a limited store's totals stay exact.
 */
#ifndef TTL_RECLAIM_H
#define TTL_RECLAIM_H

#include "store.h"

/* The bounded share that every write does. */
TtlStatus reclaim_some(TtlStore *store);
/* Removes up to `budget` expired keys, loading as needed. Fewer means that none is left. */
TtlStatus reclaim_keys(TtlStore *store, int64_t budget, int64_t *removed);

#endif
