/* Choosing the view for a read's time, and looking up and counting keys in it. */
#include "store/view.h"

#include "store/backup.h"
#include "store/clock.h"

static TtlStatus view_at_named_wall_time(TtlStore *store, const TtlWhen *when, View *view) {
  int64_t present = min64(store->state.header.clock, when->system_ms);
  const Backup *backup = backups_at(store, when->time);
  if (backup && backup->time == when->time) {
    *view = view_of_backup(backup);
  } else if (when->time < present && when->time >= clock_horizon(store)) {
    view->kind = VIEW_PAST;
  } else if (when->time < present) {
    /* Such a time is most likely the present, cut to whole seconds. */
    if (when->time <= saturating_add(present, -WALL_TOLERANCE_MS))
      return store_refuse(store, TTL_UNCOVERED, when->time, clock_horizon(store));
    view->time = present;
  }
  return TTL_OK;
}

TtlStatus view_at(TtlStore *store, const TtlWhen *when, View *view) {
  TTL_ASSERT(!store->is_stale);
  *view = view_of_present(when->is_named ? when->time : ttl_present(store, when->system_ms));
  if (store_options(store)->wall_clock)
    return when->is_named ? view_at_named_wall_time(store, when, view) : TTL_OK;
  if (view->time >= store->state.header.clock) return TTL_OK;
  view->kind = VIEW_PAST;
  int64_t horizon = clock_horizon(store);
  return view->time >= horizon ? TTL_OK : store_refuse(store, TTL_UNCOVERED, view->time, horizon);
}

bool view_shows(const View *view, const Record *record) {
  if (view->kind == VIEW_BACKUP) return backup_holds(&view->backup, record);
  if (record->kind != KIND_VALUE) return false;
  if (view->kind == VIEW_PAST) return record_is_live(record, view->time);
  return record_is_current(record) && view->time <= record->live_through;
}

/* Finds the last of a key's past records that was written before the backup. It is the one at the
 * backup's time, unless a step of the wall clock has moved it. */
static TtlStatus find_before_backup(Table *table, const Backup *backup, const TtlValue *key,
                                    Found *found) {
  Place place = {.key = *key, .time = backup->time, .seq = backup->seq};
  Found after = {0};
  bool has_stepped = table->state->header.high_water != INT64_MIN;
  for (;; place = place_of(PAST_BY_KEY, &after.record)) {
    TRY(table->methods->find_nearest(table, KIND_VALUE, &place, found,
                                     has_stepped ? &after : NULL));
    if (!after.exists || after.record.seq > backup->seq) break;
  }
  while (found->exists && found->record.seq > backup->seq) {
    place = (Place){.key = *key, .time = found->record.since, .seq = found->record.seq - 1};
    TRY(table->methods->find_nearest(table, KIND_VALUE, &place, found, NULL));
  }
  return TTL_OK;
}

TtlStatus view_find(TtlStore *store, const View *view, const TtlValue *key, bool is_read,
                    Found *found) {
  Table *table = store->table;
  found->exists = false;
  if (key->type == TTL_NULL || key->size > TTL_MAX_KEY_BYTES) return TTL_OK;
  TRY(table->methods->find(table, key, KIND_VALUE, is_read, found));
  if (view->kind == VIEW_PAST && (!found->exists || found->record.since > view->time)) {
    Place place = {.key = *key, .time = view->time, .seq = MAX_SEQ};
    TRY(table->methods->find_nearest(table, KIND_VALUE, &place, found, NULL));
  }
  if (view->kind == VIEW_BACKUP && (!found->exists || found->record.seq > view->backup.seq))
    TRY(find_before_backup(table, &view->backup, key, found));
  found->exists = found->exists && view_shows(view, &found->record);
  return TTL_OK;
}

TtlStatus view_look_up(TtlStore *store, const View *view, const TtlValue *key, Found *found) {
  TRY(view_find(store, view, key, true, found));
  *(found->exists ? &store->hits : &store->misses) += 1;
  if (found->exists && record_is_current(&found->record) &&
      options_limit_size(store_options(store)))
    store->table->methods->note_read(store->table, found);
  return TTL_OK;
}

/* The kept number of versions, less those that are not live at the time. No key is read. */
TtlStatus view_count(TtlStore *store, const View *view, int64_t *count) {
  Table *table = store->table;
  const Counts *counts = &store->state.header.counts;
  int64_t expired, absent;
  *count = view->backup.keys;
  if (view->kind == VIEW_BACKUP) return TTL_OK;
  TRY(table->methods->count_expired(table, view->time, &expired));
  *count = counts->keys - expired;
  if (view->kind == VIEW_PRESENT) return TTL_OK;
  TRY(table->methods->count_absent(table, view->time, &absent));
  *count += counts->superseded - absent;
  return TTL_OK;
}
