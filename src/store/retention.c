/* Deciding whether a superseded record is still needed, and dropping it when it is not. */
#include "store/retention.h"

#include "store/backup.h"
#include "store/clock.h"

static int64_t retention_horizon(const TtlStore *store) {
  int64_t horizon = clock_horizon(store);
  for (const Snapshot *snapshot = store->snapshots; snapshot; snapshot = snapshot->next) {
    if (snapshot->need == SNAPSHOT_KEEPS_VERSIONS) horizon = min64(horizon, snapshot->time);
  }
  return horizon;
}

static bool is_outdated(const TtlStore *store, const Record *past) {
  return past->end.reason == RENEWED ||
         !clock_remembers(store, retention_horizon(store), record_until(past));
}

bool retention_keeps(const TtlStore *store, const Record *past) {
  if (past->kind == KIND_CLAIM) return false;
  return !is_outdated(store, past) || backups_next_holding(store, past, NULL);
}

TtlStatus retention_replace(TtlStore *store, const Found *old, const Record *record) {
  if (record_is_current(record)) return table_replace(store->table, old, record, false);
  if (retention_keeps(store, record))
    return table_replace(store->table, old, record, is_outdated(store, record));
  return old && old->exists ? table_replace(store->table, old, NULL, false) : TTL_OK;
}

static TtlStatus drop_if_unneeded(void *state, const Found *found) {
  TtlStore *store = state;
  return retention_keeps(store, &found->record) ? TTL_OK
                                                : table_replace(store->table, found, NULL, false);
}

TtlStatus retention_prune(TtlStore *store, int64_t budget) {
  Table *table = store->table;
  int64_t horizon = retention_horizon(store);
  for (Queue queue = QUEUE_OUTDATED_VERSIONS; queue <= QUEUE_OUTDATED_OTHERS; queue++)
    TRY(table->methods->visit_queue(table, queue, horizon, budget, drop_if_unneeded, store));
  return TTL_OK;
}
