/* The reads of ttl.h that are not scans. */
#include "store/backup.h"
#include "store/import.h"
#include "store/versions.h"
#include "store/view.h"

TtlStatus ttl_get(TtlStore *store, const TtlValue *key, const TtlWhen *when, bool is_use,
                  TtlResult *result) {
  TtlValue normal = value_normalize(key);
  View view;
  Found found;
  *result = (TtlResult){0};
  TRY(import_if_needed(store));
  TRY(view_at(store, when, &view));
  TRY(is_use ? view_look_up(store, &view, &normal, &found)
             : view_find(store, &view, &normal, true, &found));
  return found.exists ? version_fetch_hot_value(store, &found.record, result) : TTL_OK;
}

TtlStatus ttl_count(TtlStore *store, const TtlWhen *when, int64_t *count) {
  View view;
  TRY(import_if_needed(store));
  TRY(view_at(store, when, &view));
  return view_count(store, &view, count);
}

TtlStatus ttl_has_expired(TtlStore *store, int64_t time, bool *any) {
  int64_t expired;
  TRY(import_if_needed(store));
  TRY(store->table->methods->count_expired(store->table, time, &expired));
  *any = expired;
  return TTL_OK;
}

bool ttl_has_numerals(const TtlStore *store) {
  return store->state.header.counts.has_numerals || store->storage == STORAGE_OLD_UNREAD;
}

bool ttl_has_numeral_tags(const TtlStore *store) {
  return store->state.header.counts.has_numeral_tags;
}

TtlStatus ttl_count_backups(TtlStore *store, size_t *count) {
  *count = backups_count(store);
  return *count ? import_if_needed(store) : TTL_OK;
}

TtlBackup ttl_backup_at(const TtlStore *store, size_t index) {
  TTL_ASSERT(index < backups_count(store));
  const Backup *backup = &backups_all(store)[index];
  return (TtlBackup){backup->time, backup->keys};
}

TtlStatus ttl_stats(TtlStore *store, int64_t system_ms, TtlStats *stats) {
  const Header *header = &store->state.header;
  TRY(ttl_count(store, &(TtlWhen){.system_ms = system_ms}, &stats->live));
  stats->has_clock = header->has_clock || store_options(store)->wall_clock;
  stats->size = header->counts.keys;
  stats->versions = header->counts.keys + header->counts.superseded;
  stats->backups = (int64_t)backups_count(store);
  stats->memory = (int64_t)(sizeof *store + store->backups.capacity +
                            store->table->methods->memory(store->table));
  stats->hits = store->hits;
  stats->misses = store->misses;
  stats->evictions = store->state.evictions;
  return TTL_OK;
}
