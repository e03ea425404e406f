/* Putting the records of a format-1 store into a table, in storage or in memory. */
#include "store/import.h"

#include "lsm/log.h"
#include "store/backup.h"
#include "store/durable.h"
#include "store/memory_table.h"
#include "store/retention.h"
#include "store/stored_table.h"
#include "store/transaction.h"
#include "store/upgrade.h"

static TtlStatus import_record(TtlStore *store, const Record *record, bool restates) {
  Table *table = store->table;
  Found earlier = {0};
  Place place = place_of(PAST_BY_KEY, record);
  if (restates) TRY(table->methods->find_nearest(table, record->kind, &place, &earlier, NULL));
  earlier.exists = earlier.exists && earlier.record.seq == record->seq;
  bool is_dropped = !record_is_current(record) && !retention_keeps(store, record);
  if (is_dropped && record->external && table == store->in_storage)
    TRY(rows_erase(&store->rows, ROW_VALUES + record->seq, ROW_VALUES + record->seq));
  return retention_replace(store, &earlier, record);
}

static TtlStatus import_records(TtlStore *store, Table *table) {
  bool were_right;
  store->table = table;
  table->changes++;
  store->state.header.counts = (Counts){0};
  TRY(upgrade_read_records(store, import_record));
  return backups_recount(store, &were_right);
}

static TtlStatus attempt_conversion(void *state, const State *before, bool *is_void) {
  TtlStore *store = state;
  (void)before, (void)is_void;
  store_note_catalog_change(store);
  store->backups_saved = 0;
  if (store->in_memory) memory_table_clear(store->in_memory);
  log_create(stored_table_map(store->in_storage));
  TRY(import_records(store, store->in_storage));
  TRY(upgrade_erase_rows(store));
  return durable_save(store, true, false);
}

TtlStatus import_convert(TtlStore *store) {
  return transaction_attempt(store, attempt_conversion, store);
}

TtlStatus import_for_reading(TtlStore *store) {
  if (transaction_is_open(store)) return import_convert(store);
  if (!store->in_memory) store->in_memory = memory_table_open(&store->host, &store->state);
  if (!store->in_memory) return TTL_NO_MEMORY;
  TtlStatus status = import_records(store, store->in_memory);
  memory_table_commit(store->in_memory);
  store->storage = status ? STORAGE_UNKNOWN : STORAGE_OLD_IN_MEMORY;
  store->is_stale = status != TTL_OK;
  return status;
}
