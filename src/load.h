/* Bringing keys from storage into the cache. Loading moves no record and changes no answer. */
#ifndef TTL_LOAD_H
#define TTL_LOAD_H

#include "frame.h"

typedef enum { PRESENT_ONLY, WITH_PAST } Depth;

/* Loads the whole of each leaf that has any of `wanted`. A failure may leave the store stale. */
TtlStatus load_span(TtlStore *store, Span wanted, Depth depth);
/* Loads one bucket, and ever more around it as this connection shows that it will stay. */
TtlStatus load_around(TtlStore *store, uint32_t bucket, Depth depth);

static inline const Coverage *coverage_for(const TtlStore *store, Depth depth) {
  return depth == WITH_PAST ? &store->past : &store->present;
}

static inline TtlStatus load_key(TtlStore *store, const Key *key, Depth depth) {
  uint32_t bucket = bucket_of(key->hash);
  return covers(coverage_for(store, depth), bucket) ? TTL_OK : load_around(store, bucket, depth);
}

static inline TtlStatus load_all(TtlStore *store, Depth depth) {
  return covers_all(coverage_for(store, depth)) ? TTL_OK : load_span(store, ALL_BUCKETS, depth);
}

#endif
