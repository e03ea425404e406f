/* Turning a change of record into changes of the map: its home, its indexes and its large value. */
#include "store/stored_change.h"

#include "lsm/log.h"
#include "store/stored_state.h"

/* A larger value has a row of its own, so that merges do not copy it. From about here on, that
 * costs fewer pages than they would write. */
#define INLINE_VALUE_BYTES 1000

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

TtlStatus stored_index(Table *base, const Record *record) {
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

TtlStatus stored_replace(Table *base, const Found *found, const Record *given, bool is_outdated) {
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
