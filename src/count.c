/* Counting live keys without visiting them. */
#include "clock.h"
#include "index.h"
#include "load.h"

/* Writes keep the heap clean, so the expired are usually on this few of its pages. */
#define PAGES_WORTH_WALKING 64

static int64_t count_timed_through(const Tree *tree, int64_t time) {
  return (int64_t)(index_count_through(tree, time) - index_count_timeless(tree));
}

/* The kept count of heads, less those that have expired. */
static TtlStatus count_present(TtlStore *store, int64_t time, int64_t *count) {
  Cache *cache = &store->cache;
  int64_t expired;
  TRY(load_all(store, PRESENT_ONLY));
  if (index_is_built(cache, LIVE_BY_DEADLINE) ||
      !slab_count_due(&cache->slab, SHELF_LIVE, time, PAGES_WORTH_WALKING, &expired)) {
    const Tree *deadlines;
    TRY(index_get(cache, LIVE_BY_DEADLINE, &deadlines));
    expired = count_timed_through(deadlines, time);
  }
  *count = cache->census.heads - expired;
  return TTL_OK;
}

/* The versions that had started, less those that had ended. */
static TtlStatus count_past(TtlStore *store, int64_t time, int64_t *count) {
  const Tree *starts, *ends;
  TRY(load_all(store, WITH_PAST));
  TRY(index_get(&store->cache, ALL_BY_SINCE, &starts));
  TRY(index_get(&store->cache, ALL_BY_UNTIL, &ends));
  *count = (int64_t)index_count_through(starts, time) - count_timed_through(ends, time);
  return TTL_OK;
}

TtlStatus ttl_count(TtlStore *store, int64_t time, int64_t *count) {
  TRY(clock_read_time(store, time, &time));
  return (time < store->state.ledger.clock ? count_past : count_present)(store, time, count);
}
