/* Salvaging a damaged store's records, and deriving its indexes and counts from them. */
#include "store/rebuild.h"

#include "lsm/cursor.h"
#include "lsm/log.h"
#include "lsm/repair.h"
#include "lsm/tuning.h"
#include "store/backup.h"
#include "store/durable.h"
#include "store/layout.h"
#include "store/stored_change.h"
#include "store/stored_table.h"

/* The size of the bitmap of seqs. A bit stands for all those with the same remainder. */
#define SEEN_BYTES TUNED(1 << 20, 16)
/* No real store has counted so far, and going on from there would soon leave the header's range. */
#define ABSURD_SEQ (MAX_SEQ / 4)

typedef struct {
  TtlStore *store;
  Map *map;
  MapCursor cursor;
  Buffer key_room, map_key;
  uint8_t *seen;
} Rebuild;

/* The key is valid until the next call. */
static TtlStatus key_in_section(Rebuild *rebuild, Section section, const Record *record,
                                Slice *key) {
  return layout_key(&rebuild->map_key, &rebuild->store->host, section, record, key);
}

/* ---- Choosing the records ---- */

static TtlStatus judge_entry(void *state, const Entry *entry, bool *keep) {
  Rebuild *rebuild = state;
  Record record;
  Slice home;
  TRY(buffer_reserve(&rebuild->key_room, &rebuild->store->host, entry->key.size));
  *keep = layout_decode(entry->key, entry->value, rebuild->key_room.data, &record) && record.seq &&
          max64(record_written_seq(&record), max64(record.used_seq, record.end.seq)) < ABSURD_SEQ;
  if (!*keep) return TTL_OK;
  TRY(key_in_section(rebuild, layout_home(&record), &record, &home));
  *keep = slice_equal(home, entry->key);
  if (!*keep || !record.external) return TTL_OK;
  TtlStatus status =
      rows_verify(&rebuild->store->rows, ROW_VALUES + record_value_seq(&record), record.value.size);
  *keep = !status;
  return status == TTL_CORRUPT ? TTL_OK : status;
}

static bool note_seq(Rebuild *rebuild, int64_t seq) {
  uint8_t *byte = &rebuild->seen[seq / 8 % SEEN_BYTES], bit = (uint8_t)(1 << seq % 8);
  bool was_seen = *byte & bit;
  *byte |= bit;
  return was_seen;
}

static TtlStatus find_taken_place(Rebuild *rebuild, const Record *record, unsigned sections,
                                  bool *is_taken) {
  for (; sections && !*is_taken; sections &= sections - 1) {
    Slice key;
    TRY(key_in_section(rebuild, (Section)__builtin_ctz(sections), record, &key));
    TRY(map_cursor_seek(&rebuild->cursor, rebuild->map, key, key.size, false));
    TRY(map_cursor_next(&rebuild->cursor, &(Entry){0}, is_taken));
  }
  return TTL_OK;
}

/* A row from another state of the store has a sound checksum, but may repeat a version. Records can
 * need the same place, now or when they expire, only if they share a seq. That spares most of them
 * the search. */
static TtlStatus find_clash(Rebuild *rebuild, const Record *record, bool *clashes) {
  bool shares_seq = note_seq(rebuild, record->seq);
  if (record->used_seq && record->used_seq != record->seq)
    shares_seq |= note_seq(rebuild, record->used_seq);
  if (record->value_seq) shares_seq |= note_seq(rebuild, record->value_seq);
  *clashes = false;
  if (!shares_seq) return TTL_OK;
  unsigned listing = (unsigned)record->external << SECTION_LARGE_VALUES;
  TRY(find_taken_place(rebuild, record, layout_indexes(record) | listing, clashes));
  if (!order_has(CURRENT_BY_KEY, record)) return TTL_OK;
  Record expired = *record;
  expired.end = (Ending){EXPIRED, NEVER, 0};
  return find_taken_place(rebuild, &expired, layout_indexes(&expired) | 1U << SECTION_PAST,
                          clashes);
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
  int64_t time = record->since;
  if (record->kind == KIND_VALUE && !record_is_current(record))
    time = max64(time, record->end.time);
  if (time > max64(header->clock, header->high_water)) header->clock = time;
  header->has_clock = true;
  header->seq = max64(max64(header->seq, record_written_seq(record)),
                      max64(record->used_seq, record->end.seq));
  counts_add(&header->counts, record, 1);
}

static TtlStatus index_record(void *state, const Found *found) {
  Rebuild *rebuild = state;
  const Record *record = &found->record;
  bool clashes;
  TRY(find_clash(rebuild, record, &clashes));
  if (clashes) {
    Entry removal = {.existed = true};
    TRY(key_in_section(rebuild, layout_home(record), record, &removal.key));
    TRY(map_put(rebuild->map, &removal));
    return log_spill(rebuild->map);
  }
  make_header_cover(&rebuild->store->state.header, record);
  TRY(stored_index(rebuild->store->table, record));
  return record->external ? list_large_value(rebuild->map, record_value_seq(record), true)
                          : log_spill(rebuild->map);
}

static TtlStatus rank_if_unranked(void *state, const Found *found) {
  Table *table = state;
  return found->record.used_seq ? TTL_OK : table->methods->touch(table, found);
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

static TtlStatus read_backup_row_if_sound(void *state, const TtlRow *row) {
  TtlStore *store = state;
  TtlStatus status = backups_read_row(store, row);
  while (backups_count(store) && backups_newest(store)->seq >= ABSURD_SEQ)
    store->backups.size -= sizeof(Backup);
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

static void restart_header(TtlStore *store, bool has_catalog) {
  Header *header = &store->state.header, fresh = header_new();
  if (durable_read_header(store) || !log_header(stored_table_map(store->table)).size)
    *header = fresh;
  else if (!has_catalog)
    store->state.catalog.options.wall_clock = header->wall_clock;
  if (header->seq >= ABSURD_SEQ) header->seq = 0;
  header->counts = fresh.counts;
  memcpy(header->low_water, fresh.low_water, sizeof fresh.low_water);
  const Backup *newest = backups_newest(store);
  if (newest) header->seq = max64(header->seq, newest->seq);
  store_note_catalog_change(store);
}

static TtlStatus rebuild_records(Rebuild *rebuild) {
  TtlStore *store = rebuild->store;
  Table *table = store->table;
  bool has_catalog, were_right;
  TRY(salvage_front(store, &has_catalog));
  TRY(map_salvage(rebuild->map, judge_entry, rebuild));
  restart_header(store, has_catalog);
  /* If a version is both past and current, it is the current one that must go. */
  for (int group = ALL_PAST; group >= ALL_CURRENT; group--)
    TRY(table->methods->visit_all(table, (Group)group, index_record, rebuild));
  for (Group group = ALL_CURRENT; group <= ALL_PAST && !has_catalog; group++)
    TRY(table->methods->visit_all(table, group, raise_floor, store));
  TRY(erase_unlisted_values(store, &rebuild->cursor));
  if (options_limit_size(store_options(store)))
    TRY(table->methods->visit_all(table, ALL_CURRENT, rank_if_unranked, table));
  return backups_recount(store, &were_right);
}

TtlStatus rebuild_store(TtlStore *store) {
  store->table = store->in_storage;
  store->table->changes++;
  store->state.changes++;
  Rebuild rebuild = {store, stored_table_map(store->table),
                     .seen = allocate_zeroed(&store->host, SEEN_BYTES)};
  TtlStatus status = rebuild.seen ? rebuild_records(&rebuild) : TTL_NO_MEMORY;
  map_cursor_free(&rebuild.cursor);
  buffer_free(&rebuild.key_room, &store->host);
  buffer_free(&rebuild.map_key, &store->host);
  store->host.release(rebuild.seen);
  return status;
}
