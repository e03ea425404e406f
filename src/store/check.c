/* ttl_check(): reading all of a store to find damage. */
#include "lsm/cursor.h"
#include "lsm/repair.h"
#include "store/backup.h"
#include "store/import.h"
#include "store/layout.h"
#include "store/memory_table.h"
#include "store/stored_table.h"
#include "store/versions.h"

typedef struct {
  TtlStore *store;
  Counts counts;
  int64_t entries, large_values;
  /* The hashes of the index entries that the records call for, less those of the ones found. */
  uint64_t index_balance;
  Buffer key_room, index_key;
} Check;

static TtlStatus require(TtlStore *store, bool condition, const char *damage) {
  return condition ? TTL_OK : store_damaged(store, damage);
}

static TtlStatus check_record(void *state, const Found *found) {
  Check *check = state;
  TtlStore *store = check->store;
  const Header *header = &store->state.header;
  const Record *record = &found->record;
  counts_add(&check->counts, record, 1);
  TRY(require(store,
              max64(record_written_seq(record), record->used_seq) <= header->seq &&
                  record->since <= max64(header->clock, header->high_water),
              "a record is newer than the log"));
  if (!record->external) return TTL_OK;
  TtlResult value;
  TRY(version_fetch_value(store, record, &value));
  store->host.release(value.owned);
  check->large_values++;
  return TTL_OK;
}

/* ---- In storage ---- */

static uint64_t index_entry_hash(Slice key, Slice value) {
  return checksum(key.bytes, key.size,
                  value.size ? (int64_t)checksum(value.bytes, value.size, 0) : 0);
}

static TtlStatus check_low_water(TtlStore *store, const Record *record) {
  if (!record_is_current(record)) return TTL_OK;
  const LowWater *marks = store->state.header.low_water;
  Queue queue = record->kind == KIND_CLAIM ? QUEUE_EXPIRED_CLAIMS : QUEUE_EXPIRED_KEYS;
  Place place = place_of(CURRENT_BY_DEADLINE, record);
  Place first = {.time = marks[queue].time, .seq = marks[queue].seq};
  TRY(require(store, place.timeless || place_compare_times(&first, &place) <= 0,
              "a deadline is before the first deadline"));
  bool is_ranked = record->kind == KIND_VALUE && options_limit_size(store_options(store));
  return require(store, !is_ranked || marks[QUEUE_LEAST_USED].time <= record->used_seq,
                 "a key is missing from the order of use");
}

static TtlStatus check_entry(Check *check, const Entry *entry) {
  TtlStore *store = check->store;
  Found found;
  check->entries++;
  TRY(require(store, entry->key.size && !entry->existed,
              "an entry replaces one that is not there"));
  if (!section_is_home(entry->key.bytes[0])) {
    check->index_balance -= index_entry_hash(entry->key, entry->value);
    return TTL_OK;
  }
  TRY(buffer_reserve(&check->key_room, &store->host, entry->key.size));
  TRY(require(store, layout_decode(entry->key, entry->value, check->key_room.data, &found.record),
              "a record is malformed"));
  const Record *record = &found.record;
  for (unsigned left = layout_indexes(record); left; left &= left - 1) {
    Section section = (Section)__builtin_ctz(left);
    Slice key;
    TRY(layout_key(&check->index_key, &store->host, section, record, &key));
    check->index_balance +=
        index_entry_hash(key, section == SECTION_STARTS ? (Slice){0} : entry->key);
  }
  TRY(check_low_water(store, record));
  return check_record(check, &found);
}

static TtlStatus check_entries(Check *check, MapCursor *cursor) {
  Map *map = stored_table_map(check->store->table);
  TRY(map_cursor_seek(cursor, map, (Slice){0}, 0, false));
  Entry entry;
  for (bool found;;) {
    TRY(map_cursor_next(cursor, &entry, &found));
    if (!found) break;
    TRY(check_entry(check, &entry));
  }
  int64_t entries;
  TRY(map_count(map, &entries));
  TRY(require(check->store, entries == check->entries, "a total is wrong"));
  return require(check->store, !check->index_balance, "an index disagrees with the records");
}

static TtlStatus check_storage(Check *check) {
  TtlStore *store = check->store;
  TRY(map_check(stored_table_map(store->table)));
  MapCursor cursor = {0};
  TtlStatus status = check_entries(check, &cursor);
  map_cursor_free(&cursor);
  TRY(status);
  int64_t negative, backups, values;
  TRY(rows_count(&store->rows, INT64_MIN, ROW_CATALOG - 1, &negative));
  TRY(rows_count(&store->rows, ROW_BACKUPS, ROW_VALUES - 1, &backups));
  TRY(rows_count(&store->rows, ROW_VALUES, ROW_CHANGES - 1, &values));
  return require(store,
                 !negative && !backups == !backups_count(store) && values == check->large_values,
                 "a row belongs to nothing");
}

/* ---- In memory ---- */

static TtlStatus check_memory(Check *check) {
  Table *table = check->store->table;
  for (Group group = ALL_CURRENT; group <= ALL_PAST; group++)
    TRY(table->methods->visit_all(table, group, check_record, check));
  return require(check->store, memory_table_is_sound(table), "an index in memory is wrong");
}

/* ---- Both ---- */

/* Nothing that was cached may stand in for a row. */
static TtlStatus read_afresh(TtlStore *store) {
  map_forget(stored_table_map(store->in_storage));
  store->storage = STORAGE_UNKNOWN;
  TRY(ttl_refresh(store));
  return import_if_needed(store);
}

TtlStatus ttl_check(TtlStore *store) {
  if (store_is_durable(store)) TRY(read_afresh(store));
  Check check = {.store = store};
  TtlStatus status =
      store->table == store->in_storage ? check_storage(&check) : check_memory(&check);
  buffer_free(&check.key_room, &store->host);
  buffer_free(&check.index_key, &store->host);
  TRY(status);

  const Counts *kept = &store->state.header.counts;
  check.counts.has_numerals |= kept->has_numerals;
  check.counts.has_numeral_tags |= kept->has_numeral_tags;
  TRY(require(store, !memcmp(&check.counts, kept, sizeof *kept), "a total is wrong"));
  bool were_right;
  TRY(backups_recount(store, &were_right));
  return require(store, were_right, "a backup's size is wrong");
}
