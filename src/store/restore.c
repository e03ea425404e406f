/* Taking, dropping and restoring backups. */
#include "store/restore.h"

#include "store/backup.h"
#include "store/reclaim.h"
#include "store/versions.h"

/* The first time from `time` on that no backup has. Backups are mostly in order of time, so one
 * pass steps over a whole row of them. */
static int64_t first_free_time(const TtlStore *store, int64_t time) {
  for (int64_t tried = NEVER; tried != time;) {
    tried = time;
    for (size_t i = 0; i < backups_count(store); i++) time += backups_all(store)[i].time == time;
  }
  return time;
}

TtlStatus op_backup(Write *write) {
  TtlStore *store = write->store;
  bool is_wall = store_options(store)->wall_clock;
  /* After a step back, the wall clock can come to a backup's time again. */
  if (is_wall) store->state.header.clock = first_free_time(store, store->state.header.clock);
  View present = view_of_present(store->state.header.clock);
  Backup backup = {.time = present.time, .seq = store_next_seq(store), .alias = present.time};
  TRY(view_count(store, &present, &backup.keys));
  TRY(backups_add(store, backup));
  return is_wall ? write_answer(write, backup.time) : TTL_OK;
}

TtlStatus op_drop_backup(Write *write) {
  const TtlRange *times = &write->request->backup_times;
  int64_t dropped;
  TRY(backups_drop(write->store, times->min, times->max, &dropped));
  return write_answer(write, dropped);
}

typedef struct {
  Write *write;
  Backup backup;
  int64_t last_old_seq; /* what comes after it is the restore's own work */
  int64_t bytes;
} Restore;

/* Gives a saved version what was left of its life, from the time of the restore. */
static TtlStatus restart_life(const Restore *restore, Record *saved) {
  const Write *write = restore->write;
  if (!record_time_left(saved, restore->backup.time, &saved->ttl)) return TTL_DEADLINE_OVERFLOW;
  return clock_last_instant(write->store, write->now, saved->ttl, &saved->live_through);
}

static TtlStatus measure_saved(void *state, const Found *found) {
  Restore *restore = state;
  Record saved = found->record;
  if (!backup_holds(&restore->backup, &saved)) return TTL_OK;
  restore->bytes += record_bytes(&saved);
  return restart_life(restore, &saved);
}

static TtlStatus set_saved(const Restore *restore, Record saved, const Found *current) {
  TtlStore *store = restore->write->store;
  TtlResult value;
  TRY(restart_life(restore, &saved));
  TRY(version_fetch_value(store, &saved, &value));
  saved.value = value.value;
  Record version = write_record(restore->write, KIND_VALUE, &saved);
  TtlStatus status = version_start(store, current, &version);
  store->host.release(value.owned);
  return status;
}

static TtlStatus restore_superseded(void *state, const Found *found) {
  const Restore *restore = state;
  const Record *saved = &found->record;
  if (saved->end.seq > restore->last_old_seq || !backup_holds(&restore->backup, saved))
    return TTL_OK;
  Found current;
  TRY(table_find(restore->write->store->table, &saved->key, KIND_VALUE, &current));
  return set_saved(restore, *saved, &current);
}

/* Rewrites a current version that the backup holds, and ends any other, as it does every claim. */
static TtlStatus restore_current(void *state, const Found *found) {
  const Restore *restore = state;
  if (found->record.seq > restore->last_old_seq) return TTL_OK;
  return backup_holds(&restore->backup, &found->record)
             ? set_saved(restore, found->record, found)
             : version_end(restore->write->store, found, DELETED);
}

TtlStatus op_restore(Write *write) {
  TtlStore *store = write->store;
  Table *table = store->table;
  const Backup *backup = backups_at(store, write->request->backup_times.max);
  write->declined = !backup;
  if (!backup) return write_answer(write, 0);

  Restore restore = {write, *backup, store->state.header.seq, 0};
  TRY(table->methods->visit_all(table, ALL_PAST, measure_saved, &restore));
  TRY(table->methods->visit_all(table, ALL_CURRENT, measure_saved, &restore));
  TRY(reclaim_check_fit(store, backup->keys, restore.bytes));

  TRY(table->methods->visit_all(table, ALL_CLAIMS, restore_current, &restore));
  TRY(table->methods->visit_all(table, ALL_PAST, restore_superseded, &restore));
  TRY(table->methods->visit_all(table, ALL_CURRENT, restore_current, &restore));
  store->state.catalog.last_restore = write->now;
  store_note_catalog_change(store);
  return write_answer(write, 1);
}
