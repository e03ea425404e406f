#include "carry.h"

#include "dues.h"
#include "fold.h"
#include "load.h"
#include "log.h"
#include "sort.h"
#include "trie.h"

/* A carry uses up more seqs than it has keys, so most seqs are kept from it. */
#define LAST_SEQ_FOR_CARRIES (MAX_SEQ / 16)
/* Each load and rewrite of a leaf does the work of all its carries, so few may pile up. */
#define MOST_CARRIES 6
/* With this many old versions loaded for each key, loading them again would cost more. */
#define VERSIONS_WORTH_KEEPING 8

typedef struct {
  TrieWalk walk;
  TtlStore *store;
  const Backup *backup;
  Carried *carried;
  bool has_deadlines; /* among the keys carried so far */
  /* A leaf's heads and saved versions that are not one and the same, and an Item for each. */
  Buffer records, items;
} Comparison;

/* Whether the head is the saved version, or what the last restore made of it. */
static bool is_unchanged_since(const TtlStore *store, const Record *saved, const Record *head) {
  if (head->external || saved->external) return false;
  return head == saved || (head->since == store->state.catalog.last_restore && !head->renewed_seq &&
                           (head->last == NEVER) == (saved->last == NEVER) &&
                           value_equal(&head->value, &saved->value));
}

/* One carry moves all heads alike, so the first key sets the drift for the rest. */
static bool keeps_drift(Comparison *comparison, const Record *saved, const Record *head) {
  Carried *carried = comparison->carried;
  Drift drift = {carried->drift.time, head->seq - saved->seq};
  bool has_deadline = saved->last != NEVER;
  int64_t from;
  if (has_deadline && (__builtin_sub_overflow(head->last, saved->last, &drift.time) ||
                       __builtin_add_overflow(comparison->backup->time, drift.time, &from))) {
    return false;
  }
  if (carried->keys && drift.seq != carried->drift.seq) return false;
  if (comparison->has_deadlines && drift.time != carried->drift.time) return false;
  comparison->has_deadlines |= has_deadline;
  carried->drift = drift;
  return true;
}

static bool try_to_carry(Comparison *comparison, const Record *saved, const Record *head) {
  Carried *carried = comparison->carried;
  int64_t ttl;
  if (comparison->store->state.ledger.seq > LAST_SEQ_FOR_CARRIES ||
      !is_unchanged_since(comparison->store, saved, head) ||
      !record_time_left(saved, comparison->backup->time, &ttl) ||
      !keeps_drift(comparison, saved, head)) {
    return false;
  }
  carried->first_seq = earlier(carried->first_seq, saved->seq);
  carried->last_seq = later(carried->last_seq, saved->seq);
  carried->longest_ttl = later(carried->longest_ttl, ttl);
  carried->keys++;
  carried->bytes += record_bytes(saved);
  return true;
}

static TtlStatus compare_version(void *state, const Record *record, const Frame *frame,
                                 uint64_t hash) {
  Comparison *comparison = state;
  TtlStore *store = comparison->store;
  bool is_head = record_is_head(record), is_saved = backup_holds(comparison->backup, record);
  (void)frame;
  if (!is_head && !is_saved) return TTL_OK;
  if (record->seq > store->state.ledger.seq)
    return store_damaged(store, "a record is newer than the log");
  if (is_head && is_saved && try_to_carry(comparison, record, record)) return TTL_OK;
  if (is_head && (is_saved || record->kind == KIND_CLAIM))
    return cache_load(&store->cache, record, hash);
  Item item = {hash, is_head, (Handle)(comparison->items.size / sizeof item)};
  TRY(buffer_append(&comparison->items, &store->host, &item, sizeof item));
  return buffer_append(&comparison->records, &store->host, record, sizeof *record);
}

static int count_carries(const Batch *batch) {
  int count = 0;
  Reader reader = batch_reader(batch);
  for (Frame frame; frame_next(&reader, &frame);) count += record_is_carry(frame.record);
  return count;
}

static TtlStatus compare_leaf(TrieWalk *walk, Span span, const Batch *batch) {
  Comparison *comparison = (Comparison *)walk;
  TtlStore *store = comparison->store;
  (void)span;
  comparison->carried->is_crowded |= count_carries(batch) >= MOST_CARRIES;
  comparison->records.size = comparison->items.size = 0;
  TRY(fold_batch(store, batch, compare_version, comparison));
  TRY(sort_list(&comparison->items, &store->host));

  /* A key's saved version is now just before its head. */
  const Record *records = (const Record *)(void *)comparison->records.data;
  const Item *items = (const Item *)(void *)comparison->items.data;
  for (size_t i = 0, count = comparison->items.size / sizeof(Item); i < count; i++) {
    const Record *record = &records[items[i].handle];
    const Record *next = i + 1 < count ? &records[items[i + 1].handle] : NULL;
    bool is_pair = next && items[i].low < items[i + 1].low && value_equal(&record->key, &next->key);
    if (is_pair && try_to_carry(comparison, record, next)) {
      i++;
    } else {
      TRY(cache_load(&store->cache, record, items[i].high));
    }
  }
  return TTL_OK;
}

TtlStatus carry_load_others(TtlStore *store, const Backup *backup, Carried *carried) {
  Comparison comparison = {
      .walk = {.wanted = ALL_BUCKETS, .with_archive = true, .visit = compare_leaf},
      .store = store,
      .backup = backup,
      .carried = carried};
  const Census *census = &store->cache.census;
  bool keeps_cache = !store->durable || (covers_all(&store->past) &&
                                         census->closed > VERSIONS_WORTH_KEEPING * census->heads);
  *carried = (Carried){.keeps_cache = keeps_cache, .first_seq = MAX_SEQ};
  if (keeps_cache) return TTL_OK;
  store_unload(store);
  cover_span(&store->present, ALL_BUCKETS);
  TtlStatus status = trie_walk(store, &comparison.walk);
  buffer_free(&comparison.records, &store->host);
  buffer_free(&comparison.items, &store->host);
  return status;
}

TtlStatus carry_finish(TtlStore *store, const Backup *backup, const Carried *carried,
                       int64_t last_old_seq, int64_t seq_step) {
  if (carried->keeps_cache) return TTL_OK;
  store_unload(store);
  Ledger *ledger = &store->state.ledger;
  Record carry = {.kind = KIND_CARRY,
                  .since = ledger->clock,
                  .seq = last_old_seq,
                  .ttl = seq_step - carried->drift.seq,
                  .last = backup->time + carried->drift.time};
  if (carried->keys) {
    ledger->due = due_after_carry(ledger->due, &carry);
    TRY(log_emit(store, &carry, 0, 0));
  }
  /* Exact LRU needs every key in the cache. */
  return store_is_limited(store) ? load_all(store, PRESENT_ONLY) : TTL_OK;
}
