/* The methods of table.h for a durable store: those that find, count and note use, and the list of
 * all. */
#include "store/stored_table.h"

#include "store/stored_change.h"
#include "store/stored_walk.h"

/* ---- Finding ---- */

/* Gives a record bytes that outlive the next call on the map, and the caller's own key. */
static TtlStatus keep_found(StoredTable *table, const TtlValue *key, Record *record) {
  TtlValue *values[] = {&record->tag, &record->value};
  record->key = *key;
  bool has_bytes = record->tag.type || (!record->external && record->value.type >= TTL_TEXT);
  if (!has_bytes) return TTL_OK;
  Buffer *room = &table->found[table->finds++ % (FOUND_LIFETIME + 1)];
  return values_copy(room, table->host, values, record->external ? 1 : 2);
}

static TtlStatus stored_find(Table *base, const TtlValue *key, Kind kind, bool is_read,
                             Found *found) {
  StoredTable *table = as_stored(base);
  Slice map_key, value;
  Section home = kind == KIND_CLAIM ? SECTION_CLAIMS : SECTION_CURRENT;
  TRY(make_map_key(table, home, &(Place){.key = *key}, &map_key));
  TRY(map_get(table->map, map_key, is_read, &value, &found->exists));
  if (!found->exists) return TTL_OK;
  if (!record_decode(value, &found->record) || layout_home(&found->record) != home)
    return refuse_record(table);
  return keep_found(table, key, &found->record);
}

TtlStatus stored_table_fetch(Table *base, const Record *record, uint8_t *bytes) {
  StoredTable *table = as_stored(base);
  Slice map_key;
  TTL_ASSERT(record->external && record_is_current(record));
  TRY(make_map_key(table, SECTION_CURRENT, &(Place){.key = record->key}, &map_key));
  return map_fetch(table->map, map_key, ROW_VALUES + record_value_seq(record), bytes,
                   record->value.size);
}

static TtlStatus find_beside(StoredTable *table, Kind kind, const Place *place, bool after,
                             Found *found) {
  Seek seek = {kind == KIND_RENEW_MARK ? RENEWS_BY_KEY : PAST_BY_KEY, !after, place, after, true};
  TRY(stored_open_if_missing(table, &table->nearest));
  TRY(stored_seek(&table->nearest->base, &seek));
  TRY(stored_next(&table->nearest->base, found));
  return found->exists ? keep_found(table, &place->key, &found->record) : TTL_OK;
}

static TtlStatus stored_find_nearest(Table *table, Kind kind, const Place *place, Found *before,
                                     Found *after) {
  if (before) TRY(find_beside(as_stored(table), kind, place, false, before));
  return after ? find_beside(as_stored(table), kind, place, true, after) : TTL_OK;
}

/* ---- Uses ---- */

static TtlStatus set_use(Table *table, const Found *found, int64_t seq) {
  Record used = found->record;
  used.used_seq = seq;
  return table_replace(table, found, &used, false);
}

static TtlStatus stored_touch(Table *table, const Found *found) {
  if (!options_limit_size(&table->state->catalog.options)) return TTL_OK;
  return set_use(table, found, ++table->state->header.seq);
}

static void stored_note_read(Table *table, const Found *found) {
  if (options_limit_size(&table->state->catalog.options))
    uses_note(&as_stored(table)->uses, as_stored(table)->host, &found->record.key);
}

void stored_table_reserve_uses(Table *base) {
  State *state = base->state;
  as_stored(base)->use_seq_base = state->header.seq - (int64_t)state->uses_passed;
  state->header.seq += (int64_t)(as_stored(base)->uses.last_number - state->uses_passed);
}

static TtlStatus pass_use(void *table, const TtlValue *key, uint64_t number) {
  Found found;
  int64_t seq = as_stored(table)->use_seq_base + (int64_t)number;
  TRY(table_find(table, key, KIND_VALUE, &found));
  return found.exists && found.record.used_seq < seq ? set_use(table, &found, seq) : TTL_OK;
}

TtlStatus stored_table_pass_uses(Table *base) {
  StoredTable *table = as_stored(base);
  State *state = base->state;
  if (state->uses_passed != table->uses.last_number && options_limit_size(&state->catalog.options))
    TRY(uses_visit(&table->uses, table->host, state->uses_passed, pass_use, base));
  state->uses_passed = table->uses.last_number;
  return TTL_OK;
}

void stored_table_forget_uses(Table *table) {
  uses_forget(&as_stored(table)->uses, as_stored(table)->host, table->state->uses_passed);
}

static TtlStatus rank_by_last_write(void *table, const Found *found) {
  return found->record.used_seq ? TTL_OK : table_replace(table, found, &found->record, false);
}

static TtlStatus stored_track_use(Table *table) {
  return stored_visit_all(table, ALL_CURRENT, rank_by_last_write, table);
}

/* ---- Counting ---- */

/* How many keys the whole map has, up to those of a section's time. */
static TtlStatus count_through(StoredTable *table, Section section, int64_t time, int64_t *count) {
  Slice key;
  TRY(make_map_key(table, section, &(Place){.time = time, .seq = INT64_MAX}, &key));
  TRY(map_count_before(table->map, key, count));
  return (uint64_t)*count > MAX_SEQ ? rows_damaged(table->rows, "a total is wrong") : TTL_OK;
}

static TtlStatus stored_count_expired(Table *table, int64_t time, int64_t *count) {
  const Header *header = &table->state->header;
  *count = 0;
  if (header->low_water[QUEUE_EXPIRED_KEYS].time > time) return TTL_OK;
  TRY(count_through(as_stored(table), SECTION_DEADLINES, time, count));
  *count -= header->counts.permanent_keys; /* they sort before every deadline */
  return TTL_OK;
}

static TtlStatus stored_count_absent(Table *base, int64_t time, int64_t *count) {
  StoredTable *table = as_stored(base);
  int64_t all, through_starts, through_endings;
  /* The starts are the map's last section, so all that is not through them starts later. Only the
   * deadlines come before the endings, and there is one of those for each key. */
  TRY(map_count(table->map, &all));
  TRY(count_through(table, SECTION_STARTS, time, &through_starts));
  TRY(count_through(table, SECTION_ENDINGS, time, &through_endings));
  *count = all - through_starts + through_endings - base->state->header.counts.keys;
  return TTL_OK;
}

/* ---- The table itself ---- */

static size_t stored_table_memory(const Table *base) {
  const StoredTable *table = as_stored(base);
  return sizeof *table + map_memory(table->map) + table->scratch.capacity +
         table->uses.reads.capacity;
}

Table *stored_table_open(const TtlHost *host, State *state, Rows *rows, TtlCache *cache) {
  static const TableMethods methods = {.find = stored_find,
                                       .find_nearest = stored_find_nearest,
                                       .replace = stored_replace,
                                       .touch = stored_touch,
                                       .note_read = stored_note_read,
                                       .track_use = stored_track_use,
                                       .visit_queue = stored_visit_queue,
                                       .recall = stored_recall,
                                       .visit_all = stored_visit_all,
                                       .count_expired = stored_count_expired,
                                       .count_absent = stored_count_absent,
                                       .open_cursor = stored_open_cursor,
                                       .seek = stored_seek,
                                       .next = stored_next,
                                       .close_cursor = stored_close_cursor,
                                       .memory = stored_table_memory};
  StoredTable *table = host->resize(NULL, sizeof *table);
  if (!table) return NULL;
  *table = (StoredTable){.base = {&methods, state, 0},
                         .host = host,
                         .rows = rows,
                         .map = map_open(host, rows, cache, layout_stem_length)};
  if (table->map) return &table->base;
  host->release(table);
  return NULL;
}

void stored_table_close(Table *base) {
  StoredTable *table = as_stored(base);
  if (!table) return;
  for (Queue queue = 0; queue < QUEUES; queue++)
    table_close_cursor((TableCursor *)table->queues[queue]);
  table_close_cursor((TableCursor *)table->nearest);
  for (int i = 0; i <= FOUND_LIFETIME; i++) buffer_free(&table->found[i], table->host);
  buffer_free(&table->scratch, table->host);
  buffer_free(&table->uses.reads, table->host);
  map_close(table->map);
  table->host->release(table);
}

Map *stored_table_map(const Table *table) {
  return as_stored(table)->map;
}
