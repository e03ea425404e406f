/* The methods of table.h for a durable store, which turn records into entries of a map. */
#include "store/stored_table.h"

#include "lsm/cursor.h"
#include "lsm/log.h"
#include "store/layout.h"
#include "store/uses.h"

/* A larger value has a row of its own, so that merges do not copy it. From about here on, that
 * costs fewer pages than they would write. */
#define INLINE_VALUE_BYTES 1000

typedef struct {
  TableCursor base;
  MapCursor entries;
  Buffer key, value; /* of the record last given */
} StoredCursor;

typedef struct {
  Table base;
  const TtlHost *host;
  Rows *rows;
  Map *map;
  Buffer scratch;
  Buffer found[FOUND_LIFETIME + 1]; /* used in turn */
  unsigned finds;
  StoredCursor *queues[QUEUES], *nearest; /* kept, as their next seek is seldom far */
  Uses uses;
  int64_t use_seq_base; /* plus a read's number, gives the seq reserved for it */
} StoredTable;

static const Section queue_sections[QUEUES] = {[QUEUE_EXPIRED_KEYS] = SECTION_DEADLINES,
                                               [QUEUE_EXPIRED_CLAIMS] = SECTION_CLAIM_DEADLINES,
                                               [QUEUE_LEAST_USED] = SECTION_USES,
                                               [QUEUE_OUTDATED_VERSIONS] = SECTION_ENDINGS,
                                               [QUEUE_OUTDATED_OTHERS] = SECTION_OTHER_ENDINGS};

static StoredTable *as_stored(const Table *table) {
  return (StoredTable *)table;
}

static TtlStatus refuse_record(const StoredTable *table) {
  return rows_damaged(table->rows, "a record is malformed");
}

/* The key is in the scratch buffer, with room for one more byte. */
static TtlStatus make_map_key(StoredTable *table, Section section, const Place *place, Slice *key) {
  TRY(buffer_reserve(&table->scratch, table->host, layout_room(&place->key, &place->group)));
  *key = slice_between(table->scratch.data, layout_put(table->scratch.data, section, place));
  return TTL_OK;
}

/* ---- Cursors ---- */

static TableCursor *stored_open_cursor(Table *table) {
  StoredCursor *cursor = allocate_zeroed(as_stored(table)->host, sizeof *cursor);
  if (cursor) cursor->base.table = table;
  return (TableCursor *)cursor;
}

static void stored_close_cursor(TableCursor *base) {
  StoredCursor *cursor = (StoredCursor *)base;
  const TtlHost *host = as_stored(base->table)->host;
  map_cursor_free(&cursor->entries);
  buffer_free(&cursor->key, host);
  buffer_free(&cursor->value, host);
  host->release(cursor);
}

static TtlStatus open_if_missing(StoredTable *table, StoredCursor **cursor) {
  if (!*cursor) *cursor = (StoredCursor *)stored_open_cursor(&table->base);
  return *cursor ? TTL_OK : TTL_NO_MEMORY;
}

static TtlStatus seek_in_section(StoredCursor *cursor, Section section, const Seek *seek) {
  StoredTable *table = as_stored(cursor->base.table);
  uint8_t ends[] = {(uint8_t)section, 0xff};
  Slice gap = {ends, 1 + seek->descending};
  size_t prefix_size = 1;
  if (seek->from) {
    TRY(make_map_key(table, section, seek->from, &gap));
    if (seek->is_narrow) prefix_size += key_length((Slice){gap.bytes + 1, gap.size - 1});
    if (seek->exclusive != seek->descending) table->scratch.data[gap.size++] = 0;
  }
  return map_cursor_seek(&cursor->entries, table->map, gap, prefix_size, seek->descending);
}

static TtlStatus stored_seek(TableCursor *cursor, const Seek *seek) {
  static const Section sections[ORDERS] = {
      [CURRENT_BY_KEY] = SECTION_CURRENT, [CURRENT_BY_DEADLINE] = SECTION_DEADLINES,
      [CURRENT_BY_TAG] = SECTION_TAGS,    [PAST_BY_KEY] = SECTION_PAST,
      [PAST_BY_UNTIL] = SECTION_ENDINGS,  [PAST_BY_DEADLINE] = SECTION_PAST_DEADLINES,
      [RENEWS_BY_KEY] = SECTION_RENEWS,   [BY_NUMBER] = SECTION_NUMERALS};
  /* Overwrites leave deleted entries at the front of the deadlines, so start after them. */
  const Header *header = &cursor->table->state->header;
  const LowWater *mark = &header->low_water[QUEUE_EXPIRED_KEYS];
  Place first = {.time = mark->time, .seq = mark->seq};
  if (seek->order == CURRENT_BY_DEADLINE && !seek->descending &&
      (seek->from && !seek->from->timeless ? place_compare_times(seek->from, &first) < 0
                                           : !header->counts.permanent_keys)) {
    return seek_in_section((StoredCursor *)cursor, SECTION_DEADLINES, &(Seek){.from = &first});
  }
  return seek_in_section((StoredCursor *)cursor, sections[seek->order], seek);
}

/* Decodes the record that an entry is, or that it points to. */
static TtlStatus resolve_entry(StoredCursor *cursor, const Entry *entry, Found *found) {
  StoredTable *table = as_stored(cursor->base.table);
  Slice key = entry->key, value = entry->value;
  found->exists = true;
  if (!section_is_home(key.bytes[0])) {
    bool exists = false;
    key = entry->value;
    if (layout_stem_length(key)) TRY(map_get(table->map, key, false, &value, &exists));
    if (!exists) return rows_damaged(table->rows, "an index lists a record that is not there");
    TRY(buffer_set(&cursor->value, table->host, value));
    value = buffer_slice(&cursor->value);
  }
  TRY(buffer_reserve(&cursor->key, table->host, key.size));
  return layout_decode(key, value, cursor->key.data, &found->record) ? TTL_OK
                                                                     : refuse_record(table);
}

static TtlStatus stored_next(TableCursor *base, Found *found) {
  StoredCursor *cursor = (StoredCursor *)base;
  Entry entry;
  TRY(map_cursor_next(&cursor->entries, &entry, &found->exists));
  return found->exists ? resolve_entry(cursor, &entry, found) : TTL_OK;
}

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
  TRY(open_if_missing(table, &table->nearest));
  TRY(stored_seek(&table->nearest->base, &seek));
  TRY(stored_next(&table->nearest->base, found));
  return found->exists ? keep_found(table, &place->key, &found->record) : TTL_OK;
}

static TtlStatus stored_find_nearest(Table *table, Kind kind, const Place *place, Found *before,
                                     Found *after) {
  if (before) TRY(find_beside(as_stored(table), kind, place, false, before));
  return after ? find_beside(as_stored(table), kind, place, true, after) : TTL_OK;
}

/* ---- Changing ---- */

/* One side of a replacement. */
typedef struct {
  const Record *record; /* NULL if there is none */
  unsigned indexes;
  Slice home_key;
  uint8_t *room; /* for one more key */
} Side;

static Side side_of(const Record *record, uint8_t *room) {
  if (!record) return (Side){0};
  Place place = place_of(PAST_BY_KEY, record);
  uint8_t *end = layout_put(room, layout_home(record), &place);
  return (Side){record, layout_indexes(record), slice_between(room, end), end};
}

static size_t side_room(const Record *record) {
  return record ? 2 * layout_room(&record->key, &record->tag) : 0;
}

/* A key that is empty stands for no entry. */
static TtlStatus move_entry(Map *map, Slice old_key, Slice key, Slice value) {
  bool stays = slice_equal(old_key, key);
  if (old_key.size && !stays) TRY(map_put(map, &(Entry){.key = old_key, .existed = true}));
  return key.size ? map_put(map, &(Entry){key, value, stays, true}) : TTL_OK;
}

static void lower_low_water(Header *header, Section section, const Place *place) {
  for (Queue queue = 0; queue < QUEUES && !place->timeless; queue++) {
    LowWater *mark = &header->low_water[queue];
    if (queue_sections[queue] != section) continue;
    if (place->time < mark->time || (place->time == mark->time && place->seq < mark->seq))
      *mark = (LowWater){place->time, place->seq};
  }
}

static Slice index_key(const Side *side, Section section, Place *place) {
  if (!(side->indexes >> section & 1)) return (Slice){0};
  *place = layout_place(section, side->record);
  return slice_between(side->room, layout_put(side->room, section, place));
}

static TtlStatus move_index_entries(StoredTable *table, const Side *old, const Side *new,
                                    bool is_outdated) {
  for (unsigned left = old->indexes | new->indexes; left; left &= left - 1) {
    Section section = (Section)__builtin_ctz(left);
    Place place;
    Slice old_key = index_key(old, section, &place), key = index_key(new, section, &place);
    bool has_value = section != SECTION_STARTS;
    if (slice_equal(old_key, key) && (!has_value || slice_equal(old->home_key, new->home_key)))
      continue;
    TRY(move_entry(table->map, old_key, key, has_value ? new->home_key : (Slice){0}));
    if (key.size && !is_outdated) lower_low_water(&table->base.state->header, section, &place);
  }
  return TTL_OK;
}

TtlStatus stored_table_index(Table *base, const Record *record) {
  StoredTable *table = as_stored(base);
  TRY(buffer_reserve(&table->scratch, table->host, side_room(record)));
  Side side = side_of(record, table->scratch.data);
  return move_index_entries(table, &(Side){0}, &side, false);
}

static TtlStatus move_record(StoredTable *table, const Record *old, const Record *record,
                             bool is_outdated) {
  Encoding encoding = {.size = 0};
  if (record) record_encode(record, false, &encoding);
  TRY(buffer_reserve(&table->scratch, table->host,
                     encoding.size + side_room(old) + side_room(record)));
  Slice value = {table->scratch.data, encoding.size};
  if (record) record_write(record, &encoding, table->scratch.data);
  Side before = side_of(old, table->scratch.data + value.size);
  Side after = side_of(record, table->scratch.data + value.size + side_room(old));
  TRY(move_entry(table->map, before.home_key, after.home_key, value));
  return move_index_entries(table, &before, &after, is_outdated);
}

/* A large value takes over the row of the one that it replaces, which the host can then overwrite
 * in place. That is safe because a version which is still needed keeps its seq, and with it its
 * row, and because ttl_write() first has each open scan copy its value. */
static TtlStatus move_large_value(StoredTable *table, const Record *old, Record *record) {
  int64_t old_value_seq = old && old->external ? record_value_seq(old) : 0;
  if (old && record && old->seq == record->seq) {
    record->external |= old->external;
    record->value_seq = old->value_seq;
    return TTL_OK;
  }
  if (!record || record->external || record->value.size <= INLINE_VALUE_BYTES) {
    int64_t row = ROW_VALUES + old_value_seq;
    return old_value_seq ? rows_erase(table->rows, row, row) : TTL_OK;
  }
  record->external = true;
  record->value_seq = old_value_seq;
  return rows_put(table->rows, ROW_VALUES + record_value_seq(record),
                  (Slice){record->value.bytes, record->value.size}, NULL);
}

static TtlStatus stored_replace(Table *base, const Found *found, const Record *given,
                                bool is_outdated) {
  StoredTable *table = as_stored(base);
  const TtlOptions *options = &base->state->catalog.options;
  const Record *old = found ? &found->record : NULL;
  Record copy, *record = given ? &copy : NULL;
  if (record) {
    copy = *given;
    bool is_ranked = options_limit_size(options) && order_has(CURRENT_BY_KEY, record);
    record->used_seq = is_ranked ? max64(record->used_seq, record_written_seq(record)) : 0;
    /* With no history, no count asks about a time before the version started. */
    bool is_listed = old && old->seq == record->seq ? old->start_listed || given->start_listed
                                                    : options->history != TTL_HISTORY_NONE;
    record->start_listed = record_is_version(record) && is_listed;
  }
  TRY(move_large_value(table, old, record));
  TRY(move_record(table, old, record, is_outdated));
  return log_spill(table->map);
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

/* ---- Visiting ---- */

static TtlStatus stored_visit_queue(Table *base, Queue queue, int64_t time, int64_t budget,
                                    Visitor *visit, void *state) {
  StoredTable *table = as_stored(base);
  LowWater *mark = &base->state->header.low_water[queue];
  if (mark->time > time || budget <= 0) return TTL_OK;
  TRY(open_if_missing(table, &table->queues[queue]));
  StoredCursor *cursor = table->queues[queue];
  Seek seek = {.from = &(Place){.time = mark->time, .seq = mark->seq}};
  TRY(seek_in_section(cursor, queue_sections[queue], &seek));
  for (;; budget--) {
    Entry entry;
    Found found;
    TRY(map_cursor_next(&cursor->entries, &entry, &found.exists));
    Place place = found.exists ? layout_get_time(entry.key) : (Place){.time = NEVER};
    *mark = (LowWater){place.time, place.seq};
    if (!found.exists || place.time > time || !budget) return TTL_OK;
    TRY(resolve_entry(cursor, &entry, &found));
    TtlStatus status = visit(state, &found);
    if (status) return status == TTL_STOPPED ? TTL_OK : status;
  }
}

static void stored_recall(Table *table) {
  LowWater *marks = table->state->header.low_water;
  marks[QUEUE_OUTDATED_VERSIONS] = marks[QUEUE_OUTDATED_OTHERS] = (LowWater){INT64_MIN, 0};
}

static TtlStatus visit_section(StoredCursor *cursor, Section section, Visitor *visit, void *state) {
  TRY(seek_in_section(cursor, section, &(Seek){0}));
  for (Found found;;) {
    TRY(stored_next(&cursor->base, &found));
    if (!found.exists) return TTL_OK;
    TRY(visit(state, &found));
  }
}

static TtlStatus stored_visit_all(Table *table, Group group, Visitor *visit, void *state) {
  static const Section homes[] = {
      [ALL_CURRENT] = SECTION_CURRENT, [ALL_CLAIMS] = SECTION_CLAIMS, [ALL_PAST] = SECTION_PAST};
  StoredCursor *cursor = NULL;
  TRY(open_if_missing(as_stored(table), &cursor));
  TtlStatus status = visit_section(cursor, homes[group], visit, state);
  if (!status && group == ALL_PAST) status = visit_section(cursor, SECTION_RENEWS, visit, state);
  stored_close_cursor(&cursor->base);
  return status == TTL_STOPPED ? TTL_OK : status;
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
