/* ttl_forget and ttl_rewind, which remove records that history or a backup would have kept. */
#include "store/erase.h"

#include "store/backup.h"
#include "store/claim.h"
#include "store/retention.h"

/* Adds to the number of keys of each backup that holds the record. */
static TtlStatus count_in_backups(TtlStore *store, const Record *record, int64_t change) {
  for (const Backup *backup = NULL; (backup = backups_next_holding(store, record, backup));) {
    size_t index = (size_t)(backup - backups_all(store));
    TRY(backups_set_keys(store, backup, backup->keys + change));
    backup = &backups_all(store)[index];
  }
  return TTL_OK;
}

static TtlStatus discard_record(TtlStore *store, const Found *found) {
  TRY(count_in_backups(store, &found->record, -1));
  return table_replace(store->table, found, NULL, false);
}

/* ---- Forgetting a key ---- */

typedef struct {
  int64_t versions; /* only those that a read could still find */
  bool goes_on;     /* the last one counted was a backup's copy, from before a renew */
  int64_t since;    /* of that one */
} Forgotten;

/* Takes a key's records oldest first, so that the copies of one version come together. */
static TtlStatus forget_record(TtlStore *store, const Found *found, Forgotten *forgotten) {
  const Record *record = &found->record;
  bool is_shown = record_is_version(record) &&
                  (!record_has_until(record) ||
                   clock_remembers(store, clock_horizon(store), record_until(record)));
  if (is_shown || backups_next_holding(store, record, NULL)) {
    bool continues = forgotten->goes_on && record->renewed_seq && forgotten->since == record->since;
    forgotten->versions += !continues;
    forgotten->goes_on = record->end.reason == RENEWED;
    forgotten->since = record->since;
  }
  return discard_record(store, found);
}

static TtlStatus forget_along(const Write *write, TableCursor *cursor, Order order,
                              Forgotten *forgotten) {
  const TableMethods *methods = cursor->table->methods;
  Place first = place_beside_key(&write->key, false);
  TRY(methods->seek(cursor, &(Seek){.order = order, .from = &first, .is_narrow = true}));
  for (Found found;;) {
    TRY(methods->next(cursor, &found));
    if (!found.exists || !value_equal(&found.record.key, &write->key)) return TTL_OK;
    TRY(forget_record(write->store, &found, forgotten));
  }
}

TtlStatus op_forget(Write *write) {
  TtlStore *store = write->store;
  Found current;
  Forgotten forgotten = {0};
  TRY(claim_void(store, &write->key));
  TableCursor *cursor = store->table->methods->open_cursor(store->table);
  TtlStatus status = cursor ? forget_along(write, cursor, PAST_BY_KEY, &forgotten) : TTL_NO_MEMORY;
  if (!status) status = forget_along(write, cursor, RENEWS_BY_KEY, &forgotten);
  table_close_cursor(cursor);
  TRY(status);
  TRY(table_find(store->table, &write->key, KIND_VALUE, &current));
  if (current.exists) TRY(forget_record(store, &current, &forgotten));
  return write_answer(write, forgotten.versions);
}

/* ---- Rewinding ---- */

/* The clock has already been put back. A backup that stays can still be affected, if it was taken
 * after the wall clock had stepped back. */
static TtlStatus rewind_record(void *state, const Found *found) {
  TtlStore *store = state;
  int64_t time = store->state.header.clock;
  Record record = found->record;
  if (record.since > time) return discard_record(store, found);
  if (record.kind != KIND_VALUE || record_is_current(&record) || record.end.time <= time)
    return TTL_OK;
  record.end = record_is_live(&record, time) ? (Ending){NOT_ENDED, 0, 0}
                                             : (Ending){EXPIRED, time, record.end.seq};
  TRY(count_in_backups(store, &found->record, -1));
  TRY(count_in_backups(store, &record, 1));
  return retention_replace(store, found, &record);
}

TtlStatus op_rewind(Write *write) {
  TtlStore *store = write->store;
  Table *table = store->table;
  int64_t time = write->request->target, horizon = clock_horizon(store), dropped;
  if (time >= store->state.header.clock) return TTL_OK;
  if (time < horizon) return store_refuse(store, TTL_UNCOVERED, time, horizon);
  clock_step_back(store, time);
  store_note_catalog_change(store);
  /* On a manual clock no write can ever come to what is discarded here. */
  if (!store_options(store)->wall_clock) store->state.header.high_water = INT64_MIN;
  TRY(backups_drop(store, time + 1, INT64_MAX, &dropped));
  /* The current versions go first, to make way for those that become current again. */
  for (Group group = ALL_CURRENT; group <= ALL_PAST; group++)
    TRY(table->methods->visit_all(table, group, rewind_record, store));
  return TTL_OK;
}
