/* Salvaging a damaged store's records, and deriving its indexes and counts from them. */
#include "store/rebuild.h"

#include "lsm/cursor.h"
#include "lsm/log.h"
#include "lsm/repair.h"
#include "store/backup.h"
#include "store/durable.h"
#include "store/layout.h"
#include "store/stored_table.h"

/* ---- Choosing the records ---- */

typedef struct {
  TtlStore *store;
  Buffer key_room;
} Judging;

static TtlStatus judge_entry(void *state, const Entry *entry, bool *keep) {
  Judging *judging = state;
  Record record;
  TRY(buffer_reserve(&judging->key_room, &judging->store->host, entry->key.size));
  *keep = layout_decode(entry->key, entry->value, judging->key_room.data, &record) &&
          max64(record_written_seq(&record), max64(record.used_seq, record.end.seq)) < MAX_SEQ / 4;
  if (!*keep || !record.external) return TTL_OK;
  TtlStatus status =
      rows_verify(&judging->store->rows, ROW_VALUES + record_value_seq(&record), record.value.size);
  *keep = !status;
  return status == TTL_CORRUPT ? TTL_OK : status;
}

/* ---- Indexing them ---- */

static TtlStatus list_large_value(Map *map, int64_t seq, bool is_listed) {
  uint8_t key[32];
  uint8_t *end = layout_put(key, SECTION_LARGE_VALUES, &(Place){.seq = seq});
  TRY(map_put(map, &(Entry){slice_between(key, end), {0}, !is_listed, is_listed}));
  return log_spill(map);
}

/* The header that was read may be older than the record. */
static void make_header_cover(Header *header, const Record *record) {
  int64_t time =
      record->kind == KIND_VALUE && !record_is_current(record) ? record->end.time : record->since;
  if (time > max64(header->clock, header->high_water)) header->clock = time;
  header->has_clock = true;
  header->seq = max64(max64(header->seq, record_written_seq(record)),
                      max64(record->used_seq, record->end.seq));
  counts_add(&header->counts, record, 1);
}

static TtlStatus index_record(void *state, const Found *found) {
  TtlStore *store = state;
  Map *map = stored_table_map(store->table);
  make_header_cover(&store->state.header, &found->record);
  TRY(stored_table_index(store->table, &found->record));
  return found->record.external ? list_large_value(map, record_value_seq(&found->record), true)
                                : log_spill(map);
}

/* Erases the rows between those that index_record() has listed, and the list. */
static TtlStatus erase_unlisted_values(TtlStore *store, MapCursor *cursor) {
  Map *map = stored_table_map(store->table);
  TRY(map_cursor_seek(cursor, map, (Slice){(const uint8_t[]){SECTION_LARGE_VALUES}, 1}, 1, false));
  for (int64_t first = ROW_VALUES;;) {
    Entry entry;
    bool found;
    TRY(map_cursor_next(cursor, &entry, &found));
    if (!found) return rows_erase(&store->rows, first, ROW_CHANGES - 1);
    int64_t seq = layout_get_time(entry.key).seq;
    TRY(rows_erase(&store->rows, first, ROW_VALUES + seq - 1));
    TRY(list_large_value(map, seq, false));
    first = ROW_VALUES + seq + 1;
  }
}

/* ---- The whole ---- */

/* Only the catalog said from when history is complete. It is not before a version that began while
 * none was kept. */
static TtlStatus raise_floor(void *store, const Found *found) {
  State *state = &((TtlStore *)store)->state;
  if (record_is_version(&found->record) && !found->record.start_listed)
    state->catalog.floor =
        max64(state->catalog.floor, min64(found->record.since, state->header.clock));
  return TTL_OK;
}

static TtlStatus read_backup_row_if_sound(void *store, const TtlRow *row) {
  TtlStatus status = backups_read_row(store, row);
  return status == TTL_CORRUPT ? TTL_OK : status;
}

static TtlStatus salvage_front(TtlStore *store, bool *has_catalog) {
  int64_t format;
  TtlStatus status = durable_read_catalog(store, &format);
  if (status != TTL_CORRUPT) TRY(status);
  *has_catalog = !status && format;
  if (format && format < TTL_FORMAT)
    return store_damaged(store, "it has format 1, which cannot be repaired");
  store->backups.size = store->backups_saved = 0;
  TRY(rows_read_sound(&store->rows, ROW_BACKUPS, ROW_VALUES - 1, read_backup_row_if_sound, store));
  store->state.catalog.backup_count = (int64_t)backups_count(store);
  return rows_erase(&store->rows, INT64_MIN, ROW_CATALOG - 1);
}

static void restart_header(TtlStore *store) {
  Header *header = &store->state.header, fresh = header_new();
  if (durable_read_header(store) || !log_header(stored_table_map(store->table)).size)
    *header = fresh;
  header->counts = fresh.counts;
  memcpy(header->low_water, fresh.low_water, sizeof fresh.low_water);
  const Backup *newest = backups_newest(store);
  if (newest) header->seq = max64(header->seq, newest->seq);
  store_note_catalog_change(store);
}

TtlStatus rebuild_store(TtlStore *store) {
  Table *table = store->table = store->in_storage;
  table->changes++;
  store->state.changes++;
  bool has_catalog;
  TRY(salvage_front(store, &has_catalog));
  Judging judging = {.store = store};
  TtlStatus status = map_salvage(stored_table_map(table), judge_entry, &judging);
  buffer_free(&judging.key_room, &store->host);
  TRY(status);

  restart_header(store);
  for (Group group = ALL_CURRENT; group <= ALL_PAST; group++)
    TRY(table->methods->visit_all(table, group, index_record, store));
  for (Group group = ALL_CURRENT; group <= ALL_PAST && !has_catalog; group++)
    TRY(table->methods->visit_all(table, group, raise_floor, store));
  MapCursor cursor = {0};
  status = erase_unlisted_values(store, &cursor);
  map_cursor_free(&cursor);
  TRY(status);
  if (options_limit_size(store_options(store))) TRY(table->methods->track_use(table));
  bool were_right;
  return backups_recount(store, &were_right);
}
