/* Counting live keys without visiting them, and the statistics. */
#include "clock.h"
#include "dues.h"
#include "fold.h"
#include "index.h"
#include "load.h"
#include "retention.h"
#include "trie.h"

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

typedef struct {
  TrieWalk walk;
  TtlStore *store;
  int64_t closed;
} ClosedCount;

static TtlStatus count_if_closed(void *state, const Record *record, const Frame *frame,
                                 uint64_t hash) {
  ClosedCount *count = state;
  (void)frame, (void)hash;
  count->closed += record->kind == KIND_VALUE && !record_is_head(record) &&
                   retention_keeps(count->store, record);
  return TTL_OK;
}

static TtlStatus count_in_leaf(TrieWalk *walk, Span span, const Batch *records) {
  ClosedCount *count = (ClosedCount *)walk;
  (void)span;
  return fold_batch(count->store, records, count_if_closed, count);
}

/* Asking must not fill memory with history, so what is not loaded is counted in storage. */
static TtlStatus count_closed(TtlStore *store, int64_t *closed) {
  *closed = store->cache.census.closed;
  bool keeps_none = ttl_options(store)->history == TTL_HISTORY_NONE && !ttl_backup_count(store);
  if (keeps_none || covers_all(&store->past)) return TTL_OK;
  ClosedCount count = {
      .walk = {.wanted = ALL_BUCKETS, .with_archive = true, .visit = count_in_leaf},
      .store = store};
  TRY(trie_walk(store, &count.walk));
  *closed = count.closed;
  return TTL_OK;
}

static size_t store_memory(const TtlStore *store) {
  return sizeof *store + cache_memory(&store->cache) + store->backups.capacity +
         store->tail.batch.frames.capacity + store->tail.row.capacity +
         (store->dues ? CELLS * sizeof *store->dues : 0);
}

TtlStatus ttl_stats(TtlStore *store, int64_t time, TtlStats *stats) {
  TRY(ttl_count(store, time, &stats->live));
  TRY(count_closed(store, &stats->versions));
  stats->has_clock = store->state.ledger.started || ttl_options(store)->wall_clock;
  stats->size = store->cache.census.heads;
  stats->versions += stats->size;
  stats->backups = (int64_t)ttl_backup_count(store);
  stats->memory = (int64_t)store_memory(store);
  stats->hits = store->hits;
  stats->misses = store->misses;
  stats->evictions = store->state.evictions;
  return TTL_OK;
}
