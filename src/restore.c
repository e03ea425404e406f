/* The operations on backups, and their sizes. backup.h keeps the list. */
#include "carry.h"
#include "clock.h"
#include "evict.h"
#include "load.h"
#include "log.h"
#include "rows.h"
#include "sort.h"
#include "write.h"

#define RESTORE_LOOKAHEAD 8

TtlStatus op_backup(Write *write) {
  TtlStore *store = write->store;
  Backup backup = {write->now, ++store->state.ledger.seq, time_out(store, write->now)};
  TRY(backups_add(store, backup));
  return ttl_options(store)->wall_clock ? answer(write, backup.name) : TTL_OK;
}

TtlStatus op_drop_backup(Write *write) {
  int64_t time = backups_time_in(write->store, write->request->number), dropped;
  TRY(backups_drop(write->store, time, time, &dropped));
  return answer(write, dropped);
}

/* What is left of a saved version's life, from the time of the restore. */
static TtlStatus remaining_life(const Write *write, const Backup *backup, Record *saved) {
  if (!record_time_left(saved, backup->time, &saved->ttl)) return TTL_DEADLINE_OVERFLOW;
  return clock_last_instant(write->store, write->now, saved->ttl, &saved->last);
}

/* Lists the backup's versions in the order written, so that two databases restore alike. */
static TtlStatus list_saved(Write *write, const Backup *backup, const Carried *carried,
                            Buffer *list) {
  TtlStore *store = write->store;
  int64_t bytes = carried->bytes;
  for (Handle handle = 0; (handle = slab_next(&store->cache.slab, ON_LIVE | ON_PAST, handle));) {
    Entry entry;
    cache_read(&store->cache, handle, &entry);
    if (!backup_holds(backup, &entry.record)) continue;
    TRY(remaining_life(write, backup, &entry.record));
    Item item = {.high = (uint64_t)entry.record.seq, .handle = handle};
    TRY(buffer_append(list, &store->host, &item, sizeof item));
    bytes += record_bytes(&entry.record);
  }
  TRY(evict_check_fit(store, carried->keys + (int64_t)(list->size / sizeof(Item)), bytes));
  return sort_list(list, &store->host);
}

static TtlStatus set_saved(Write *write, const Backup *backup, Handle handle) {
  TtlStore *store = write->store;
  Entry saved = {0};
  TtlResult value;
  cache_read(&store->cache, handle, &saved);
  TRY(remaining_life(write, backup, &saved.record));
  TRY(rows_fetch_value(store, &saved.record, &value));
  saved.record.value = value.value;
  Key key = key_make(&store->cache.secret, &saved.record.key);
  TtlStatus status = set_version(write, &key, &saved.record);
  store->host.release(value.owned);
  return status;
}

static TtlStatus delete_heads_through(Write *write, unsigned shelves, int64_t seq) {
  Cache *cache = &write->store->cache;
  for (Handle handle = 0; (handle = slab_next(&cache->slab, shelves, handle));) {
    Entry head;
    cache_read(cache, handle, &head);
    if (head.record.seq > seq) continue;
    uint64_t hash = key_hash(&cache->secret, &head.record.key);
    TRY(log_emit_removal(write->store, &head.record, hash, DELETED, write->now));
  }
  return TTL_OK;
}

static TtlStatus write_restore(Write *write, const Backup *backup, const Buffer *list,
                               const Carried *carried) {
  TtlStore *store = write->store;
  int64_t *seq = &store->state.ledger.seq, last_old_seq = *seq, seq_step = 0;
  const Item *items = (const Item *)(void *)list->data;
  size_t count = list->size / sizeof(Item);
  TRY(delete_heads_through(write, ON_CLAIMS, last_old_seq));

  /* To stay in order among carried keys, the others' seqs must keep their distances too. */
  if (carried->keys)
    seq_step = *seq + 1 - earlier(carried->first_seq, count ? (int64_t)items[0].high : MAX_SEQ);
  for (size_t i = 0; i < count; i++) {
    if (i + RESTORE_LOOKAHEAD < count)
      cache_prefetch(&store->cache, items[i + RESTORE_LOOKAHEAD].handle);
    if (carried->keys) *seq = (int64_t)items[i].high + seq_step - 1;
    TRY(set_saved(write, backup, items[i].handle));
  }
  if (carried->keys) *seq = later(*seq, carried->last_seq + seq_step);

  TRY(delete_heads_through(write, ON_LIVE, last_old_seq));
  return carry_finish(store, backup, carried, last_old_seq, seq_step);
}

TtlStatus op_restore(Write *write) {
  TtlStore *store = write->store;
  const Backup *backup = backups_at(store, backups_time_in(store, write->request->number));
  write->declined = !backup;
  if (!backup) return answer(write, 0);

  Carried carried;
  int64_t latest;
  TRY(carry_load_others(store, backup, &carried));
  TRY(clock_last_instant(store, write->now, carried.longest_ttl, &latest));
  Buffer list = {0};
  TtlStatus status = list_saved(write, backup, &carried, &list);
  if (!status) status = write_restore(write, backup, &list, &carried);
  buffer_free(&list, &store->host);
  TRY(status);
  write->thorough = carried.is_crowded;
  store->state.catalog.last_restore = write->now;
  store->tail.catalog_changed = true;
  return answer(write, 1);
}

TtlStatus ttl_backup_sizes(TtlStore *store, int64_t *keys) {
  TRY(load_all(store, WITH_PAST));
  const Backup *backups = backups_all(store);
  size_t count = ttl_backup_count(store);
  memset(keys, 0, count * sizeof *keys);
  /* A version is held by a run of backups: mark where each run starts and ends, then add up. */
  for (Handle handle = 0; (handle = slab_next(&store->cache.slab, ON_LIVE | ON_PAST, handle));) {
    Entry entry;
    cache_read(&store->cache, handle, &entry);
    const Backup *first = backups_first_holding(store, &entry.record);
    if (!first) continue;
    size_t end = backups_count_before_end(store, &entry.record);
    keys[first - backups]++;
    if (end < count) keys[end]--;
  }
  for (size_t i = 1; i < count; i++) keys[i] += keys[i - 1];
  return TTL_OK;
}
