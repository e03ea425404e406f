/*
 * A table of records: all that the rules see of where a store keeps them.
 *
 * memory_table.h implements it for a store in `temp`, and stored_table.h for a durable one. Neither
 * decides what a record means, or when it may go. Keys and tags come in their one spelling.
 */
#ifndef TTL_TABLE_H
#define TTL_TABLE_H

#include "base/order.h"
#include "store/state.h"

/* A record that is in the table. Its bytes stay valid through the next FOUND_LIFETIME finds, even
 * if it is replaced meanwhile. */
typedef struct {
  bool exists;
  uint32_t handle; /* the table's own */
  Record record;
} Found;

#define FOUND_LIFETIME 7

/* It may replace or remove the record, and write to others. TTL_STOPPED ends the visit. */
typedef TtlStatus Visitor(void *state, const Found *found);

/* Superseded versions and marks are the past. */
typedef enum { ALL_CURRENT, ALL_CLAIMS, ALL_PAST } Group;

typedef struct Table Table;

typedef struct {
  Table *table;
} TableCursor;

typedef struct {
  /* Finds the key's current version or claim. A read's answer is worth caching. */
  TtlStatus (*find)(Table *table, const TtlValue *key, Kind kind, bool is_read, Found *found);
  /* Finds the key's past record at or before a place, and the one after it. Either may be NULL.
   * `kind` chooses between its renew marks and all the others. */
  TtlStatus (*find_nearest)(Table *table, Kind kind, const Place *place, Found *before,
                            Found *after);
  /* Either may be NULL. A new current version counts as just used. A past record that
   * `is_outdated` already stays out of its queue, until recall(). */
  TtlStatus (*replace)(Table *table, const Found *old, const Record *record, bool is_outdated);
  /* Makes a current version the most recently used: in a write, and in a read. */
  TtlStatus (*touch)(Table *table, const Found *found);
  void (*note_read)(Table *table, const Found *found);
  /* Starts ranking the current versions by use, in the order in which they were written. */
  TtlStatus (*track_use)(Table *table);

  /* Visits up to `budget` records in a queue, as far as those due at `time`. One that the visitor
   * leaves in an outdated queue is not visited again until recall(); from the others it must remove
   * the record, or stop. */
  TtlStatus (*visit_queue)(Table *table, Queue queue, int64_t time, int64_t budget, Visitor *visit,
                           void *state);
  void (*recall)(Table *table);
  /* In no fixed order. Records that are added meanwhile may be visited too. */
  TtlStatus (*visit_all)(Table *table, Group group, Visitor *visit, void *state);

  /* Counts the current versions that have expired by `time`. */
  TtlStatus (*count_expired)(Table *table, int64_t time, int64_t *count);
  /* Counts the versions that start after `time`, and the superseded ones that have ended by it. */
  TtlStatus (*count_absent)(Table *table, int64_t time, int64_t *count);

  /* A cursor survives changes, but may miss those made since its seek. What it gives is valid until
   * it moves. open_cursor() gives NULL when out of memory. */
  TableCursor *(*open_cursor)(Table *table);
  TtlStatus (*seek)(TableCursor *cursor, const Seek *seek);
  TtlStatus (*next)(TableCursor *cursor, Found *found);
  void (*close_cursor)(TableCursor *cursor);

  size_t (*memory)(const Table *table);
} TableMethods;

struct Table {
  const TableMethods *methods;
  State *state;
  uint64_t changes; /* goes up whenever the records may have changed */
};

static inline void counts_add(Counts *counts, const Record *record, int64_t step) {
  if (record->kind == KIND_VALUE && record_is_current(record)) {
    counts->keys += step;
    counts->permanent_keys += record->live_through == NEVER ? step : 0;
  } else {
    counts->claims += record->kind == KIND_CLAIM ? step : 0;
    counts->superseded += record_is_version(record) ? step : 0;
    counts->renew_marks += record->kind == KIND_RENEW_MARK ? step : 0;
  }
  if (record_is_current(record)) counts->bytes += step * record_bytes(record);
  if (step > 0 && !counts->has_numerals) counts->has_numerals = is_numeral(&record->key);
  if (step > 0 && !counts->has_numeral_tags) counts->has_numeral_tags = is_numeral(&record->tag);
}

/* Every change to a table goes through here, which keeps the counts. */
static inline TtlStatus table_replace(Table *table, const Found *old, const Record *record,
                                      bool is_outdated) {
  State *state = table->state;
  if (old && !old->exists) old = NULL;
  TTL_ASSERT(old || record);
  state->changes++;
  table->changes++;
  if (old) counts_add(&state->header.counts, &old->record, -1);
  if (record) counts_add(&state->header.counts, record, 1);
  return table->methods->replace(table, old, record, is_outdated);
}

static inline TtlStatus table_find(Table *table, const TtlValue *key, Kind kind, Found *found) {
  return table->methods->find(table, key, kind, false, found);
}

static inline void table_close_cursor(TableCursor *cursor) {
  if (cursor) cursor->table->methods->close_cursor(cursor);
}

#endif
