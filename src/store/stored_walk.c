/* Walking a stored table: cursors along an order, and visits to a queue or a group. */
#include "store/stored_walk.h"

/* ---- Cursors ---- */

TableCursor *stored_open_cursor(Table *table) {
  StoredCursor *cursor = allocate_zeroed(as_stored(table)->host, sizeof *cursor);
  if (cursor) cursor->base.table = table;
  return (TableCursor *)cursor;
}

void stored_close_cursor(TableCursor *base) {
  StoredCursor *cursor = (StoredCursor *)base;
  const TtlHost *host = as_stored(base->table)->host;
  map_cursor_free(&cursor->entries);
  buffer_free(&cursor->key, host);
  buffer_free(&cursor->value, host);
  host->release(cursor);
}

TtlStatus stored_open_if_missing(StoredTable *table, StoredCursor **cursor) {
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

TtlStatus stored_seek(TableCursor *cursor, const Seek *seek) {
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

/* A scan finds its place again from its record, so one that is out of place could make it loop. */
static TtlStatus check_place(StoredTable *table, Slice key, const Record *record) {
  Slice expected;
  TRY(layout_key(&table->scratch, table->host, (Section)key.bytes[0], record, &expected));
  return slice_equal(key, expected) ? TTL_OK
                                    : rows_damaged(table->rows, "a record is out of place");
}

TtlStatus stored_next(TableCursor *base, Found *found) {
  StoredCursor *cursor = (StoredCursor *)base;
  Entry entry;
  TRY(map_cursor_next(&cursor->entries, &entry, &found->exists));
  if (!found->exists) return TTL_OK;
  TRY(resolve_entry(cursor, &entry, found));
  return check_place(as_stored(base->table), entry.key, &found->record);
}

/* ---- Visiting ---- */

TtlStatus stored_visit_queue(Table *base, Queue queue, int64_t time, int64_t budget, Visitor *visit,
                             void *state) {
  StoredTable *table = as_stored(base);
  LowWater *mark = &base->state->header.low_water[queue];
  if (mark->time > time || budget <= 0) return TTL_OK;
  TRY(stored_open_if_missing(table, &table->queues[queue]));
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

void stored_recall(Table *table) {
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

TtlStatus stored_visit_all(Table *table, Group group, Visitor *visit, void *state) {
  static const Section homes[] = {
      [ALL_CURRENT] = SECTION_CURRENT, [ALL_CLAIMS] = SECTION_CLAIMS, [ALL_PAST] = SECTION_PAST};
  StoredCursor *cursor = NULL;
  TRY(stored_open_if_missing(as_stored(table), &cursor));
  TtlStatus status = visit_section(cursor, homes[group], visit, state);
  if (!status && group == ALL_PAST) status = visit_section(cursor, SECTION_RENEWS, visit, state);
  stored_close_cursor(&cursor->base);
  return status == TTL_STOPPED ? TTL_OK : status;
}
