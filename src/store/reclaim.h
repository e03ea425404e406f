/*
 * Removing keys that have expired, and holding max_keys and max_bytes. No read depends on the
 * first: it only frees space.
 */
#ifndef TTL_RECLAIM_H
#define TTL_RECLAIM_H

#include "store/store.h"

/* Removes up to `budget` keys that have expired by `time`, and as many claims, which are not
 * counted. */
TtlStatus reclaim_expired(TtlStore *store, int64_t time, int64_t budget, int64_t *removed);

/* Whether this much could be in the store at once. */
TtlStatus reclaim_check_fit(const TtlStore *store, int64_t keys, int64_t bytes);
/* Removes what has expired by `time`, then the least recently used, until the limits hold. */
TtlStatus reclaim_to_limits(TtlStore *store, int64_t time);

#endif
