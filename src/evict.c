#include "evict.h"

#include "load.h"
#include "log.h"
#include "reclaim.h"

/* Without all keys, the loaded ones are the sample. It must be at least this large, and gains a
 * leaf after every few evictions, or a large value would empty one leaf, young keys and all. */
#define SMALLEST_SAMPLE 32
#define EVICTIONS_PER_LEAF 8

TtlStatus evict_check_fit(const TtlStore *store, int64_t keys, int64_t bytes) {
  const TtlOptions *options = ttl_options(store);
  bool over = (options->max_keys && keys > options->max_keys) ||
              (options->max_bytes && bytes > options->max_bytes);
  return over ? TTL_OVER_LIMIT : TTL_OK;
}

static TtlStatus widen_sample(TtlStore *store) {
  uint32_t bucket = bucket_of(store->state.position.sum);
  while (covers(&store->present, bucket)) bucket = (bucket + 1) % BUCKETS;
  return load_span(store, (Span){bucket, 1}, PRESENT_ONLY);
}

static TtlStatus evict_one(TtlStore *store, bool widen) {
  Cache *cache = &store->cache;
  for (; !covers_all(&store->present) && (widen || cache->census.heads < SMALLEST_SAMPLE);
       widen = false) {
    TRY(widen_sample(store));
  }
  Entry victim = {.handle = slab_least_used(&cache->slab)};
  if (!victim.handle) return store_damaged(store, "the totals count keys that are not there");
  uint64_t hash = cache_read_hashed(cache, victim.handle, &victim);
  store->state.evictions++;
  return log_emit_removal(store, &victim.record, hash, EVICTED, store->state.ledger.clock);
}

TtlStatus evict_to_limits(TtlStore *store) {
  const Ledger *ledger = &store->state.ledger;
  for (int64_t evicted = 0; evict_check_fit(store, ledger->keys, ledger->bytes);) {
    int64_t reclaimed;
    TRY(reclaim_keys(store, 1, &reclaimed));
    if (!reclaimed) TRY(evict_one(store, ++evicted % EVICTIONS_PER_LEAF == 0));
  }
  return TTL_OK;
}
