#include "read.h"

#include "clock.h"
#include "index.h"
#include "load.h"
#include "rows.h"

TtlStatus find_live(TtlStore *store, const Key *key, int64_t time, Entry *entry) {
  TRY(load_key(store, key, PRESENT_ONLY));
  bool head_decides =
      cache_find(&store->cache, key, KIND_VALUE, entry) && entry->record.since <= time;
  if (!head_decides && time < store->state.ledger.clock) {
    TRY(load_key(store, key, WITH_PAST));
    TRY(timeline_find(&store->cache, key, KIND_VALUE, time, MAX_SEQ, entry, NULL));
  }
  if (entry->handle &&
      (entry->record.kind != KIND_VALUE || !record_is_live(&entry->record, time))) {
    entry->handle = 0;
  }
  return TTL_OK;
}

TtlStatus look_up(TtlStore *store, const Key *key, int64_t time, Entry *entry) {
  TRY(find_live(store, key, time, entry));
  *(entry->handle ? &store->hits : &store->misses) += 1;
  if (entry->handle) cache_use(&store->cache, entry->handle);
  return TTL_OK;
}

TtlStatus ttl_get(TtlStore *store, const TtlValue *key, int64_t time, bool is_use,
                  TtlResult *result) {
  *result = (TtlResult){0};
  TRY(clock_read_time(store, time, &time));
  Key hashed = key_make(&store->cache.secret, key);
  Entry entry;
  TRY((is_use ? look_up : find_live)(store, &hashed, time, &entry));
  return entry.handle ? rows_fetch_value(store, &entry.record, result) : TTL_OK;
}
