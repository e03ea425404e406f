/* Holding max_keys and max_bytes: expired keys go first, then the least recently used. */
#ifndef TTL_EVICT_H
#define TTL_EVICT_H

#include "store.h"

/* Whether this much could be in the store at once. */
TtlStatus evict_check_fit(const TtlStore *store, int64_t keys, int64_t bytes);
TtlStatus evict_to_limits(TtlStore *store);

#endif
