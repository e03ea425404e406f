/* Reading all of a store to find damage, and comparing the cache with it. */
#include "dues.h"
#include "fold.h"
#include "retention.h"
#include "rows.h"
#include "trie.h"

typedef struct {
  TrieWalk walk;
  TtlStore *store;
  int64_t keys, bytes, large_values;
  int64_t loaded_heads, loaded_closed; /* those that the cache should have */
  int64_t node_rows, value_rows, last_log_row;
  int64_t runs_start, runs_end;
} Check;

static TtlStatus require(TtlStore *store, bool condition, const char *damage) {
  return condition ? TTL_OK : store_damaged(store, damage);
}

static bool same_version(const Record *a, const Record *b) {
  return a->seq == b->seq && a->since == b->since && a->last == b->last && a->ttl == b->ttl &&
         a->external == b->external && (a->external || value_equal(&a->value, &b->value));
}

static TtlStatus check_head(Check *check, const Record *head, uint64_t hash) {
  TtlStore *store = check->store;
  int64_t due = later(store->state.ledger.due, store->dues[bucket_of(hash) / CELL_BUCKETS]);
  TRY(require(store, due <= head->last, "a deadline is missing from the table of deadlines"));
  check->keys += head->kind == KIND_VALUE;
  check->bytes += head->kind == KIND_VALUE ? record_bytes(head) : 0;
  if (!covers(&store->present, bucket_of(hash))) return TTL_OK;
  Entry cached;
  check->loaded_heads++;
  bool found = cache_find(&store->cache, &(Key){head->key, hash}, head->kind, &cached);
  return require(store, found && same_version(head, &cached.record), "memory and storage disagree");
}

static TtlStatus count_large_value(void *state, const TtlRow *row) {
  (void)row;
  ((Check *)state)->large_values++;
  return TTL_OK;
}

/* One that is no longer needed may already have been erased. */
static TtlStatus check_large_value(Check *check, const Record *record) {
  TtlStore *store = check->store;
  if (!record_is_head(record) && !retention_keeps(store, record)) {
    return rows_read(store, value_row(record), value_row(record), count_large_value, check);
  }
  TtlResult value;
  TRY(rows_fetch_value(store, record, &value));
  store->host.release(value.owned);
  check->large_values++;
  return TTL_OK;
}

static TtlStatus check_version(void *state, const Record *record, const Frame *frame,
                               uint64_t hash) {
  Check *check = state;
  TtlStore *store = check->store;
  const Ledger *ledger = &store->state.ledger;
  (void)frame;
  TRY(require(store, record->seq <= ledger->seq && record->since <= ledger->clock,
              "a record is newer than the log"));
  if (record->external) TRY(check_large_value(check, record));
  if (record_is_head(record)) return check_head(check, record, hash);
  check->loaded_closed += covers(&store->past, bucket_of(hash)) && retention_keeps(store, record);
  return TTL_OK;
}

static TtlStatus check_leaf(TrieWalk *walk, Span span, const Batch *records) {
  Check *check = (Check *)walk;
  (void)span;
  return fold_batch(check->store, records, check_version, check);
}

static TtlStatus count_row(void *state, const TtlRow *row) {
  Check *check = state;
  bool in_run = row->id >= check->runs_start && row->id < check->runs_end;
  check->node_rows += row->id < 0 || (row->id >= ROW_NODES && row->id < ROW_VALUES && !in_run);
  check->value_rows += row->id >= ROW_VALUES && row->id < ROW_LOG;
  if (row->id < ROW_LOG) return TTL_OK;
  bool follows = !check->last_log_row || row->id == check->last_log_row + 1;
  check->last_log_row = row->id;
  return require(check->store, follows, "the log has a gap");
}

static int64_t count_cached_closed(const TtlStore *store) {
  int64_t count = 0;
  for (Handle handle = 0; (handle = slab_next(&store->cache.slab, ON_PAST, handle));) {
    Entry entry;
    cache_read(&store->cache, handle, &entry);
    count += retention_keeps(store, &entry.record);
  }
  return count;
}

static TtlStatus check_storage(TtlStore *store) {
  store->stale = true;
  TRY(ttl_refresh(store));
  if (!ttl_is_stored(store)) return TTL_OK;
  Root root;
  TRY(root_read(store, &root));
  Check check = {.walk = {.wanted = ALL_BUCKETS, .with_archive = true, .visit = check_leaf},
                 .store = store,
                 .runs_start = label_row(root.first_run),
                 .runs_end = label_row(root.runs)};
  TRY(rows_read(store, INT64_MIN, INT64_MAX, count_row, &check));
  TRY(dues_load(store));
  TRY(trie_walk(store, &check.walk));

  const Ledger *ledger = &store->state.ledger;
  const Census *census = &store->cache.census;
  TRY(require(store, check.node_rows == check.walk.rows && check.value_rows == check.large_values,
              "a row belongs to nothing"));
  TRY(require(store,
              !store_is_limited(store) ||
                  (check.keys == ledger->keys && check.bytes == ledger->bytes),
              "the totals are wrong"));
  return require(store,
                 check.loaded_heads == census->heads + census->claims &&
                     check.loaded_closed == count_cached_closed(store),
                 "memory and storage disagree");
}

TtlStatus ttl_check(TtlStore *store) {
  if (store->durable) TRY(check_storage(store));
  return require(store, cache_is_sound(&store->cache), "an index in memory is wrong");
}
