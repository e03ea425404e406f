/*
 * The scans of ttl.h. Each walks a range of one order and holds a copy of its row. When the table
 * has changed under it, it finds its place again from that copy.
 */
#include "store/backup.h"
#include "store/bounds.h"
#include "store/clock.h"
#include "store/import.h"
#include "store/versions.h"
#include "store/view.h"
#include "store/walk.h"

/* A larger value is not copied with its row, in case nobody asks for it. */
#define COPIED_VALUE_BYTES 4096
/* After this many unwanted versions of one key, it is quicker to look up the wanted one. */
#define MISSES_BEFORE_SEEKING 16

typedef enum {
  STAGE_DONE,
  STAGE_LOOKUP,  /* the query names a key, of which the view shows at most one version */
  STAGE_RANGE,   /* along an order */
  STAGE_NUMERALS /* the text keys that may equal a numeric key */
} Stage;

struct TtlScan {
  Snapshot snapshot;
  TtlStore *store;
  bool is_history, is_backup, by_end, descending;
  TtlRange since, end;
  Bounds bounds;
  View view;
  int64_t start_seq;
  int64_t newcomers; /* how many more rows written since the start may be given */

  Stage stage;
  Walk walk;
  const Table *table; /* in which the walk has its place, as of `changes`; or NULL */
  uint64_t changes;

  bool has_row;  /* in this stage */
  Record record; /* its bytes are in `record_bytes`, apart from a large value */
  Buffer record_bytes;
  void *large_value; /* a copy, once a write has come */
  TtlVersion row;
};

/* ---- Which records are rows ---- */

static bool in_range(TtlRange range, const Place *place) {
  return !range.applies ||
         (!place->timeless && range.min <= place->time && place->time <= range.max);
}

static Place end_of(const TtlScan *scan, const Record *record) {
  return place_of(scan->is_history ? PAST_BY_UNTIL : PAST_BY_DEADLINE, record);
}

/* Whether it ended too early for this scan, as then does everything that ended no later. */
static bool ended_too_early(const TtlScan *scan, const Record *record) {
  if (!scan->is_history) return record->live_through < scan->view.time;
  return record_has_until(record) &&
         !clock_remembers(scan->store, clock_horizon(scan->store), record_until(record));
}

static bool history_shows(const TtlScan *scan, const Record *record) {
  return record_is_version(record) && !ended_too_early(scan, record) &&
         (record_is_current(record) || store_options(scan->store)->history);
}

static bool is_wanted(TtlScan *scan, const Record *record) {
  if (!(scan->is_history ? history_shows(scan, record) : view_shows(&scan->view, record)))
    return false;
  if (scan->bounds.tag.type && !value_equal(&scan->bounds.tag, &record->tag)) return false;
  if (scan->since.applies && !in_range(scan->since, &(Place){.time = record->since})) return false;
  if (scan->end.applies) {
    Place end = end_of(scan, record);
    if (!in_range(scan->end, &end)) return false;
  }
  /* A renew moves a key only in order of its end. */
  int64_t written = scan->by_end ? record_written_seq(record) : record->seq;
  return written <= scan->start_seq || scan->newcomers-- > 0;
}

static TtlReason reason_of(const Record *record, int64_t present) {
  if (record_is_current(record)) return record->live_through < present ? TTL_EXPIRED : TTL_LIVE;
  return record->live_through < record->end.time ? TTL_EXPIRED : (TtlReason)record->end.reason;
}

static bool value_is_copied(const Record *record) {
  return !record->external && record->value.size <= COPIED_VALUE_BYTES;
}

static TtlStatus take_row(TtlScan *scan, const Record *found) {
  Record *record = &scan->record;
  *record = *found;
  TtlValue *values[] = {&record->key, &record->tag, &record->value};
  TRY(values_copy(&scan->record_bytes, &scan->store->host, values, 2 + value_is_copied(record)));
  Place end = end_of(scan, record);
  scan->row = (TtlVersion){.id = record->seq,
                           .key = record->key,
                           .tag = record->tag,
                           .since = record->since,
                           .ttl = record->ttl,
                           .has_end = !end.timeless,
                           .end = end.time,
                           .reason = reason_of(record, scan->view.time)};
  if (scan->is_backup) record_time_left(record, scan->view.time, &scan->row.ttl);
  scan->has_row = true;
  return TTL_OK;
}

/* ---- Finding the place ---- */

static bool reads_past(const TtlScan *scan) {
  return scan->is_history || scan->view.kind != VIEW_PRESENT;
}

static Order leading_order(const TtlScan *scan) {
  if (scan->stage == STAGE_NUMERALS) return BY_NUMBER;
  if (scan->by_end) return CURRENT_BY_DEADLINE;
  return scan->bounds.tag.type && !reads_past(scan) ? CURRENT_BY_TAG : CURRENT_BY_KEY;
}

static Order past_order(const TtlScan *scan) {
  if (!scan->by_end) return PAST_BY_KEY;
  return scan->is_history ? PAST_BY_UNTIL : PAST_BY_DEADLINE;
}

static TtlStatus seek_scan(TtlScan *scan, const Place *from, bool exclusive) {
  Order order = leading_order(scan);
  bool is_narrow = order == CURRENT_BY_TAG || (order == CURRENT_BY_KEY && scan->bounds.is_one_key);
  Seek seeks[] = {{order, scan->descending, from, exclusive, is_narrow},
                  {past_order(scan), scan->descending, from, exclusive, is_narrow}};
  /* In history, a key's current version comes after its past ones. */
  if (order == CURRENT_BY_KEY && scan->is_history && !scan->descending && scan->has_row)
    seeks[0].exclusive = exclusive && record_is_current(&scan->record);
  scan->table = NULL;
  TRY(walk_seek(&scan->walk, scan->store->table, seeks,
                reads_past(scan) && order != BY_NUMBER ? 2 : 1));
  scan->table = scan->store->table;
  scan->changes = scan->table->changes;
  return TTL_OK;
}

static TtlStatus seek_beside_key(TtlScan *scan, const TtlValue *key, bool past_it) {
  Place place = place_beside_key(key, past_it != scan->descending);
  place.group = scan->bounds.tag;
  return seek_scan(scan, &place, past_it);
}

static TtlStatus seek_first_row(TtlScan *scan) {
  const Bounds *bounds = &scan->bounds;
  const TtlValue *key = scan->descending ? &bounds->high : &bounds->low;
  Place place = {.time = scan->descending ? scan->end.max : scan->end.min,
                 .seq = scan->descending ? INT64_MAX : 0};
  switch (leading_order(scan)) {
  case BY_NUMBER:
    return seek_scan(scan, &(Place){.group = bounds_twin_limit(bounds, false)}, false);
  case CURRENT_BY_DEADLINE: return seek_scan(scan, scan->end.applies ? &place : NULL, false);
  case CURRENT_BY_TAG:
    place = place_beside_tag(&bounds->tag, scan->descending);
    return key->type ? seek_beside_key(scan, key, false) : seek_scan(scan, &place, false);
  default: return key->type ? seek_beside_key(scan, key, false) : seek_scan(scan, NULL, false);
  }
}

static TtlStatus find_place(TtlScan *scan) {
  TtlStore *store = scan->store;
  TTL_ASSERT(store->table);
  /* Once its own writes have moved a manual clock on, a scan goes on in history. */
  if (scan->view.kind == VIEW_PRESENT && !store_options(store)->wall_clock && !scan->is_history &&
      scan->view.time < store->state.header.clock) {
    scan->view.kind = VIEW_PAST;
    scan->table = NULL;
  }
  if (scan->table == store->table && scan->changes == store->table->changes) return TTL_OK;
  if (!scan->has_row) return seek_first_row(scan);
  if (scan->stage == STAGE_RANGE && !scan->by_end && !scan->is_history)
    return seek_beside_key(scan, &scan->record.key, true);
  Place place =
      place_of(scan->stage == STAGE_NUMERALS ? BY_NUMBER : past_order(scan), &scan->record);
  return seek_scan(scan, &place, true);
}

/* ---- Moving ---- */

static bool is_beyond_range(const TtlScan *scan, const Record *record) {
  const Bounds *bounds = &scan->bounds;
  Order order = leading_order(scan);
  if (order == BY_NUMBER) {
    Place place = place_of(BY_NUMBER, record);
    return number_as_real(&place.group) > bounds_twin_limit(bounds, true).real;
  }
  if (order == CURRENT_BY_DEADLINE) {
    Place end = end_of(scan, record);
    return !in_range(scan->end, &end);
  }
  if (order == CURRENT_BY_TAG && !value_equal(&bounds->tag, &record->tag)) return true;
  if (scan->descending) return bounds->low.type && key_compare(&record->key, &bounds->low) < 0;
  return bounds->high.type && key_compare(&record->key, &bounds->high) > 0;
}

/* Steps over all that ended too early, which lie together between the endless and the rest. */
static TtlStatus skip_ended(TtlScan *scan) {
  Place place = {.timeless = scan->descending, .seq = INT64_MAX};
  if (!scan->descending)
    place.time = scan->is_history ? clock_horizon(scan->store) : scan->view.time;
  return seek_scan(scan, &place, false);
}

/* Whether the key lies among the numbers between a raised bound and the text. */
static bool is_spare_number(const TtlScan *scan, const TtlValue *key) {
  const TtlValue *last = &scan->bounds.last_number;
  return last->type && !scan->by_end && is_number(key) && key_compare(key, last) > 0;
}

static TtlStatus skip_spare_numbers(TtlScan *scan) {
  TtlValue first_text = {.type = TTL_TEXT};
  return seek_beside_key(scan, scan->descending ? &scan->bounds.last_number : &first_text, false);
}

/* Takes the key's one wanted version, if it has one that was not given, and moves past the key. */
static TtlStatus skip_other_versions(TtlScan *scan, const TtlValue *key, bool *took_row) {
  Found found = {0};
  if (!scan->has_row || !value_equal(key, &scan->record.key))
    TRY(view_find(scan->store, &scan->view, key, false, &found));
  *took_row = found.exists && is_wanted(scan, &found.record);
  if (*took_row) TRY(take_row(scan, &found.record));
  return seek_beside_key(scan, key, true);
}

static TtlStatus next_in_order(TtlScan *scan, bool *took_row) {
  TRY(find_place(scan));
  bool has_one_row_a_key = scan->stage == STAGE_RANGE && !scan->by_end && !scan->is_history;
  uint64_t missed_key = 0;
  for (int misses = 0; !*took_row;) {
    const Found *found;
    TRY(walk_next(&scan->walk, &found));
    if (!found || is_beyond_range(scan, &found->record)) return TTL_OK;
    const Record *record = &found->record;
    if (is_spare_number(scan, &record->key)) {
      TRY(skip_spare_numbers(scan));
    } else if (is_wanted(scan, record)) {
      *took_row = true;
      TRY(take_row(scan, record));
    } else if (scan->by_end && ended_too_early(scan, record)) {
      TRY(skip_ended(scan));
    } else if (has_one_row_a_key && reads_past(scan)) {
      uint64_t key = key_mix(&record->key, 0);
      misses = key == missed_key ? misses + 1 : 0;
      missed_key = key;
      if (misses == MISSES_BEFORE_SEEKING) TRY(skip_other_versions(scan, &record->key, took_row));
    }
  }
  return TTL_OK;
}

static TtlStatus next_by_lookup(TtlScan *scan, bool *took_row) {
  Found found;
  if (scan->has_row) return TTL_OK;
  TRY(scan->is_backup ? view_find(scan->store, &scan->view, &scan->bounds.low, true, &found)
                      : view_look_up(scan->store, &scan->view, &scan->bounds.low, &found));
  scan->table = scan->store->table;
  scan->changes = scan->table->changes;
  *took_row = found.exists && is_wanted(scan, &found.record);
  return *took_row ? take_row(scan, &found.record) : TTL_OK;
}

static void drop_large_value(TtlScan *scan) {
  if (!scan->large_value) return;
  scan->store->host.release(scan->large_value);
  scan->large_value = NULL;
}

/* On the wall clock a scan of the present takes keys as they are, as an ordinary table's does. */
static void enter_stage(TtlScan *scan, Stage stage) {
  bool is_wall_present = store_options(scan->store)->wall_clock && scan->view.kind == VIEW_PRESENT;
  scan->stage = stage;
  scan->table = NULL;
  scan->has_row = false;
  scan->snapshot.time = scan->view.time;
  scan->snapshot.need = stage < STAGE_RANGE || scan->is_history || scan->view.kind == VIEW_BACKUP
                            ? SNAPSHOT_IDLE
                        : is_wall_present ? SNAPSHOT_DELAYS_EXPIRY
                                          : SNAPSHOT_KEEPS_VERSIONS;
}

TtlStatus ttl_scan_next(TtlScan *scan) {
  TtlStatus status = import_if_needed(scan->store);
  bool took_row = false;
  drop_large_value(scan);
  while (!status && scan->stage != STAGE_DONE) {
    status = (scan->stage == STAGE_LOOKUP ? next_by_lookup : next_in_order)(scan, &took_row);
    if (!status && took_row) return TTL_OK;
    bool has_twins_left = scan->stage != STAGE_NUMERALS && scan->bounds.has_numeral_twins;
    enter_stage(scan, has_twins_left ? STAGE_NUMERALS : STAGE_DONE);
  }
  enter_stage(scan, STAGE_DONE);
  return status;
}

TtlStatus ttl_scan_start(TtlScan *scan, const TtlQuery *query) {
  TtlStore *store = scan->store;
  ttl_scan_stop(scan);
  TRY(import_if_needed(store));
  if (query->kind == TTL_SCAN_BACKUP) {
    int64_t time = query->when.is_named ? query->when.time : INT64_MAX;
    const Backup *backup = backups_at(store, time);
    if (!backup) return TTL_OK;
    scan->view = view_of_backup(backup);
  } else {
    TRY(view_at(store, &query->when, &scan->view));
  }
  bool is_too_long = (query->key && query->key->size > TTL_MAX_KEY_BYTES) ||
                     (query->tag && query->tag->size > TTL_MAX_KEY_BYTES);
  if (is_too_long) return TTL_OK;
  TRY(bounds_set(&scan->bounds, store, query));
  scan->is_backup = query->kind == TTL_SCAN_BACKUP;
  scan->is_history = query->kind == TTL_SCAN_HISTORY;
  scan->by_end = query->by_end && !query->key;
  scan->descending = query->descending && !query->key;
  scan->since = query->since;
  scan->end = query->end;
  scan->start_seq = store->state.header.seq;
  /* A write for each row must not make a scan endless. In order of key, where no key can come
   * twice, it gives new rows up to the number that it started with. */
  scan->newcomers = scan->is_history || scan->by_end ? 0 : store->state.header.counts.keys;
  enter_stage(scan, query->key && !scan->is_history ? STAGE_LOOKUP : STAGE_RANGE);
  return ttl_scan_next(scan);
}

const TtlVersion *ttl_scan_row(const TtlScan *scan) {
  return scan->stage == STAGE_DONE ? NULL : &scan->row;
}

/* ---- Large values ---- */

/* Finds the row's version again, if it is still anywhere. */
static TtlStatus find_again(TtlScan *scan, Found *found) {
  TRY(import_if_needed(scan->store));
  Table *table = scan->store->table;
  Place place = place_of(PAST_BY_KEY, &scan->record);
  TRY(table_find(table, &place.key, KIND_VALUE, found));
  if (!found->exists || found->record.seq != place.seq)
    TRY(table->methods->find_nearest(table, KIND_VALUE, &place, found, NULL));
  found->exists = found->exists && found->record.seq == place.seq;
  return TTL_OK;
}

static bool holds_value(const TtlScan *scan) {
  return scan->large_value || value_is_copied(&scan->record);
}

TtlStatus ttl_scan_value(TtlScan *scan, TtlResult *result) {
  const Table *table = scan->store->table;
  bool is_fresh = scan->table == table && scan->changes == table->changes;
  if (is_fresh && scan->stage == STAGE_LOOKUP)
    return version_fetch_hot_value(scan->store, &scan->record, result);
  if (is_fresh || holds_value(scan)) return version_fetch_value(scan->store, &scan->record, result);
  Found found;
  *result = (TtlResult){0};
  TRY(find_again(scan, &found));
  return found.exists ? version_fetch_value(scan->store, &found.record, result) : TTL_OK;
}

/* Copies the row's large value before a write, which may overwrite or erase where it is stored. */
static TtlStatus secure_value(Snapshot *snapshot) {
  TtlScan *scan = (TtlScan *)snapshot;
  if (scan->stage == STAGE_DONE || holds_value(scan)) return TTL_OK;
  TtlResult fetched;
  TRY(ttl_scan_value(scan, &fetched));
  TRY(version_own_value(scan->store, &fetched));
  if (!fetched.owned) return TTL_OK;
  scan->record.external = false;
  scan->record.value.bytes = scan->large_value = fetched.owned;
  return TTL_OK;
}

/* ---- Opening and closing ---- */

TtlScan *ttl_scan_open(TtlStore *store) {
  TtlScan *scan = allocate_zeroed(&store->host, sizeof *scan);
  if (!scan) return NULL;
  scan->store = store;
  scan->snapshot = (Snapshot){.next = store->snapshots, .secure = secure_value};
  store->snapshots = &scan->snapshot;
  return scan;
}

void ttl_scan_stop(TtlScan *scan) {
  if (!scan) return;
  enter_stage(scan, STAGE_DONE);
  drop_large_value(scan);
}

void ttl_scan_close(TtlScan *scan) {
  if (!scan) return;
  const TtlHost *host = &scan->store->host;
  Snapshot **place = &scan->store->snapshots;
  while (*place != &scan->snapshot) place = &(*place)->next;
  *place = scan->snapshot.next;
  drop_large_value(scan);
  walk_free(&scan->walk);
  buffer_free(&scan->bounds.bytes, host);
  buffer_free(&scan->record_bytes, host);
  host->release(scan);
}
