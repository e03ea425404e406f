/* Fetching a version's value, and starting, ending and renewing versions. */
#include "store/versions.h"

#include "store/backup.h"
#include "store/retention.h"
#include "store/stored_table.h"

static TtlStatus fetch_value(TtlStore *store, const Record *record, bool caches,
                             TtlResult *result) {
  *result = (TtlResult){.value = record->value};
  if (!record->external) return TTL_OK;
  uint8_t *bytes = store->host.resize(NULL, record->value.size + 1);
  int64_t row = ROW_VALUES + record_value_seq(record);
  if (!bytes) {
    /* The size may be damaged, and then more memory is not the cure. */
    TRY(rows_verify(&store->rows, row, record->value.size));
    return TTL_NO_MEMORY;
  }
  TtlStatus status = caches ? stored_table_fetch(store->table, record, bytes)
                            : rows_fetch(&store->rows, row, bytes, record->value.size);
  if (status) store->host.release(bytes);
  result->value.bytes = result->owned = status ? NULL : bytes;
  return status;
}

TtlStatus version_fetch_value(TtlStore *store, const Record *record, TtlResult *result) {
  return fetch_value(store, record, false, result);
}

TtlStatus version_fetch_hot_value(TtlStore *store, const Record *record, TtlResult *result) {
  bool caches = record->external && store->storage == STORAGE_CURRENT && record_is_current(record);
  return fetch_value(store, record, caches, result);
}

TtlStatus version_own_value(TtlStore *store, TtlResult *result) {
  TtlValue *value = &result->value;
  if (result->owned || value->type < TTL_TEXT || !value->size) return TTL_OK;
  result->owned = store->host.resize(NULL, value->size);
  if (!result->owned) return TTL_NO_MEMORY;
  value->bytes = memcpy(result->owned, value->bytes, value->size);
  return TTL_OK;
}

/* ---- After the wall clock has stepped back ----
 * A key may then have versions from what is now the future. Before it gets another, they are pulled
 * back to the present, where they last no time, so that no two overlap. */

static TtlStatus pull_back_along(TtlStore *store, TableCursor *cursor, const TtlValue *key) {
  const TableMethods *methods = store->table->methods;
  int64_t now = store->state.header.clock;
  Place last = place_beside_key(key, true);
  TRY(methods->seek(cursor, &(Seek){PAST_BY_KEY, true, &last, false, true}));
  for (Found found;;) {
    TRY(methods->next(cursor, &found));
    if (!found.exists || !value_equal(&found.record.key, key)) return TTL_OK;
    Record pulled = found.record;
    pulled.since = min64(pulled.since, now);
    pulled.end.time = min64(pulled.end.time, now);
    if (found.record.end.time > now) TRY(retention_replace(store, &found, &pulled));
    if (pulled.since < now) return TTL_OK;
  }
}

static TtlStatus pull_back_past(TtlStore *store, const TtlValue *key) {
  const Header *header = &store->state.header;
  if (header->clock >= header->high_water) return TTL_OK;
  TableCursor *cursor = store->table->methods->open_cursor(store->table);
  TtlStatus status = cursor ? pull_back_along(store, cursor, key) : TTL_NO_MEMORY;
  table_close_cursor(cursor);
  return status;
}

/* ---- Starting and ending ---- */

static Record ended_now(const TtlStore *store, const Record *current, Reason reason) {
  const Header *header = &store->state.header;
  Record ended = *current;
  ended.since = min64(ended.since, header->clock);
  ended.end = (Ending){reason, header->clock, header->seq};
  return ended;
}

TtlStatus version_start(TtlStore *store, const Found *current, Record *version) {
  TTL_ASSERT(record_is_current(version));
  TTL_ASSERT(!current->exists || record_is_current(&current->record));
  TRY(pull_back_past(store, &version->key));
  version->seq = store_next_seq(store);
  if (!current->exists) return table_replace(store->table, NULL, version, false);
  Record ended = ended_now(store, &current->record, REPLACED);
  if (!retention_keeps(store, &ended)) return table_replace(store->table, current, version, false);
  TRY(retention_replace(store, current, &ended));
  return table_replace(store->table, NULL, version, false);
}

TtlStatus version_end(TtlStore *store, const Found *current, Reason reason) {
  TRY(pull_back_past(store, &current->record.key));
  store_next_seq(store);
  Record ended = ended_now(store, &current->record, reason);
  return retention_replace(store, current, &ended);
}

/* ---- Renewing ---- */

/* Ends the version as a backup holds it, and goes on with a copy under a new seq. */
static TtlStatus continue_after_backup(TtlStore *store, const Found *found, Record *renewed) {
  Record held = found->record;
  held.since = renewed->since;
  held.end = (Ending){RENEWED, held.since, store_next_seq(store)};
  TtlResult value;
  TRY(version_fetch_value(store, &held, &value));
  renewed->seq = held.end.seq;
  renewed->value = value.value;
  renewed->external = false;
  renewed->value_seq = 0;
  TtlStatus status = retention_replace(store, found, &held);
  if (!status) status = retention_replace(store, NULL, renewed);
  store->host.release(value.owned);
  return status;
}

TtlStatus version_renew(TtlStore *store, const Found *found, int64_t live_through, Ending end) {
  Record renewed = found->record;
  if (renewed.since > store->state.header.clock) {
    TRY(pull_back_past(store, &renewed.key));
    renewed.since = store->state.header.clock;
  }
  renewed.renewed_seq = store_next_seq(store);
  renewed.live_through = max64(live_through, renewed.since);
  renewed.end = end;
  /* A backup by a clock that was ahead saw it as expired, and must go on doing so. */
  bool is_held = backups_next_holding(store, &found->record, NULL) ||
                 backups_next_holding(store, &renewed, NULL);
  /* A late write cannot take back renews from before a backup, or ones that leave no mark. */
  if (is_held) renewed.first_live_through = found->record.live_through;
  if (!store_options(store)->apply_late) renewed.first_live_through = renewed.live_through;
  return is_held ? continue_after_backup(store, found, &renewed)
                 : retention_replace(store, found, &renewed);
}
