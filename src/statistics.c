/* The figures of ttl_stats(). */
#include "dues.h"
#include "fold.h"
#include "retention.h"
#include "trie.h"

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
         store->tail.batch.frames.capacity + store->tail.row.capacity + store->tail.tags.capacity +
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
