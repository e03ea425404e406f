/*
 * Scans. Each runs along a range of an ordered index and holds a copy of its current row. When the
 * cache has changed under it, it finds its place again from that copy.
 */
#include "scan.h"

#include "clock.h"
#include "index.h"
#include "load.h"
#include "read.h"
#include "retention.h"
#include "rows.h"

/* A larger value is not copied with its row, in case nobody asks for it. */
#define COPIED_VALUE_BYTES 4096
#define NUMERAL_ERROR 1e-12 /* relative; more than ttl_read_number() and SQLite can differ by */
#define MISSES_BEFORE_SEEKING 8
#define PREFETCH_DISTANCE 6

typedef enum {
  STAGE_DONE,
  STAGE_LOOKUP,  /* the one version of `key` that is live */
  STAGE_RANGE,   /* along `index` */
  STAGE_NUMERALS /* the text keys that may equal a numeric `key` */
} Stage;

struct TtlScan {
  TtlStore *store;
  TtlScan *next;
  TtlQuery query; /* in the store's times; its keys point at those below */
  TtlValue low, high;
  TtlValue last_number; /* a numeric `high` that was widened for numerals; otherwise NULL */
  Buffer bound_bytes;
  bool began_at_present, heads_only;
  int64_t start_seq;
  int64_t newcomers; /* how many more rows written since the start may be given */

  Stage stage;
  IndexId index;
  bool placed, resumes; /* `first` and `end` are known; they must follow the last row */
  uint64_t changes;     /* of the cache, when they were */
  size_t first, end;    /* the ranks still to visit */

  Entry entry; /* its bytes are in `row_bytes`, apart from a large value */
  uint64_t entry_changes;
  Buffer row_bytes;
  void *large_value; /* a copy, once a write has come */
  TtlVersion row;
};

TtlScan *ttl_scan_open(TtlStore *store) {
  TtlScan *scan = allocate_zeroed(&store->host, sizeof *scan);
  if (!scan) return NULL;
  scan->store = store;
  scan->next = store->scans;
  return store->scans = scan;
}

static void drop_large_value(TtlScan *scan) {
  if (!scan->large_value) return;
  scan->store->host.release(scan->large_value);
  scan->large_value = NULL;
}

void ttl_scan_stop(TtlScan *scan) {
  if (!scan) return;
  scan->stage = STAGE_DONE;
  drop_large_value(scan);
}

void ttl_scan_close(TtlScan *scan) {
  if (!scan) return;
  const TtlHost *host = &scan->store->host;
  TtlScan **place = &scan->store->scans;
  while (*place != scan) place = &(*place)->next;
  *place = scan->next;
  drop_large_value(scan);
  buffer_free(&scan->bound_bytes, host);
  buffer_free(&scan->row_bytes, host);
  host->release(scan);
}

/* Moves the bytes of two values into a buffer. */
static TtlStatus own_bytes(TtlScan *scan, Buffer *buffer, TtlValue *a, TtlValue *b) {
  TtlValue *values[] = {a, b};
  buffer->size = 0;
  TRY(buffer_reserve(buffer, &scan->store->host, a->size + b->size + 1));
  for (int i = 0; i < 2; i++) {
    TtlValue *value = values[i];
    if (is_number(value) || !value->size) continue;
    value->bytes = memcpy(buffer->data + buffer->size, value->bytes, value->size);
    buffer->size += value->size;
  }
  return TTL_OK;
}

/* ---- Rows ---- */

static bool in_range(TtlRange range, bool has_time, int64_t time) {
  return !range.applies || (has_time && range.min <= time && time <= range.max);
}

static bool has_end(const TtlScan *scan, const Record *record) {
  return scan->query.history ? record_has_until(record) : record->last != NEVER;
}

static int64_t end_of(const TtlScan *scan, const Record *record) {
  return scan->query.history ? record_until(record) : wrapping_add(record->last, 1);
}

/* Whether it ended too early for this scan, as then does everything that ended no later. */
static bool ended_too_early(const TtlScan *scan, const Record *record) {
  if (!scan->query.history) return record->last < scan->query.time;
  return record_has_until(record) && !clock_remembers(scan->store, record_until(record));
}

static bool is_wanted(TtlScan *scan, const Record *record) {
  const TtlQuery *query = &scan->query;
  if (ended_too_early(scan, record) || record->end.reason == RENEWED) return false;
  /* Heads are taken as they are, so that a key rewritten ahead of the scan is not lost to it. */
  bool as_it_is = query->history || (scan->heads_only && record_is_head(record));
  if (!as_it_is && !record_is_live(record, query->time)) return false;
  if (!in_range(query->since, true, record->since)) return false;
  if (!in_range(query->end, has_end(scan, record), end_of(scan, record))) return false;
  /* A renew moves a key only in order of its end. */
  int64_t written = query->by_end ? later(record->seq, record->renewed_seq) : record->seq;
  return written <= scan->start_seq || scan->newcomers-- > 0;
}

static TtlReason reason_of(const Record *record, int64_t present) {
  if (record->end.reason == OPEN) return record->last < present ? TTL_EXPIRED : TTL_LIVE;
  return record->last < record->end.time ? TTL_EXPIRED : (TtlReason)record->end.reason;
}

static bool value_is_copied(const Record *record) {
  return !record->external && record->value.size <= COPIED_VALUE_BYTES;
}

static TtlStatus take_row(TtlScan *scan, const Entry *entry) {
  const TtlStore *store = scan->store;
  Record *record = &scan->entry.record;
  scan->entry = *entry;
  scan->entry_changes = store->cache.changes;
  TtlValue none = {0};
  TRY(own_bytes(scan, &scan->row_bytes, &record->key,
                value_is_copied(record) ? &record->value : &none));
  scan->row = (TtlVersion){.id = record->seq,
                           .key = record->key,
                           .since = time_out(store, record->since),
                           .ttl = record->ttl,
                           .has_end = has_end(scan, record),
                           .end = time_out(store, end_of(scan, record)),
                           .reason = reason_of(record, scan->query.time)};
  return TTL_OK;
}

/* ---- Finding the place ---- */

/* The rank before all versions of a key, or after them. */
static size_t rank_of_key(const TtlScan *scan, const TtlValue *key, bool after) {
  Record place = {
      .key = *key, .since = after ? INT64_MAX : INT64_MIN, .seq = after ? INT64_MAX : 0};
  return index_rank(&scan->store->cache, scan->index, &place, 0, after);
}

static void place_by_query(TtlScan *scan, const Tree *tree) {
  const TtlQuery *query = &scan->query;
  scan->first = 0;
  scan->end = tree->size;
  if (scan->stage == STAGE_NUMERALS) {
    double number = scan->low.type == TTL_REAL ? scan->low.real : (double)scan->low.integer;
    TtlValue nearer = {TTL_REAL, sizeof number, .real = number * (1 - NUMERAL_ERROR)};
    TtlValue farther = {TTL_REAL, sizeof number, .real = number * (1 + NUMERAL_ERROR)};
    scan->first = rank_of_key(scan, number < 0 ? &farther : &nearer, false);
    scan->end = rank_of_key(scan, number < 0 ? &nearer : &farther, true);
  } else if (!query->by_end) {
    if (query->low) scan->first = rank_of_key(scan, query->low, false);
    if (query->high) scan->end = rank_of_key(scan, query->high, true);
  } else if (query->end.applies) {
    scan->first = query->end.min == INT64_MIN ? index_count_timeless(tree)
                                              : index_count_through(tree, query->end.min - 1);
    scan->end = index_count_through(tree, query->end.max);
  }
}

static void place_after_last_row(TtlScan *scan) {
  const Record *last = &scan->entry.record;
  bool forward = !scan->query.descending;
  bool by_key_alone = scan->stage == STAGE_RANGE && !scan->query.by_end && !scan->query.history;
  *(forward ? &scan->first : &scan->end) =
      by_key_alone ? rank_of_key(scan, &last->key, forward)
                   : index_rank(&scan->store->cache, scan->index, last, 0, forward);
}

/* Writes may move the clock past a scan's time. It then goes on in history, or where that does not
 * reach, among what is left of the present. */
static TtlStatus choose_index(TtlScan *scan) {
  const TtlQuery *query = &scan->query;
  int64_t horizon = clock_horizon(scan->store);
  bool covered = query->history || query->time >= horizon;
  if (!covered && !scan->began_at_present)
    return clock_refuse(scan->store, TTL_UNCOVERED, query->time, horizon);
  scan->heads_only =
      !query->history && (!covered || query->time >= scan->store->state.ledger.clock);
  IndexId index = scan->heads_only ? LIVE_BY_KEY : ALL_BY_KEY;
  if (query->by_end)
    index = query->history ? ALL_BY_UNTIL : scan->heads_only ? LIVE_BY_DEADLINE : ALL_BY_DEADLINE;
  if (scan->stage == STAGE_NUMERALS) index = ALL_BY_NUMBER;
  if (index != scan->index) scan->changes--;
  scan->index = index;
  return TTL_OK;
}

static TtlStatus find_place(TtlScan *scan, const Tree **tree) {
  TtlStore *store = scan->store;
  TRY(choose_index(scan));
  Depth depth = scan->heads_only ? PRESENT_ONLY : WITH_PAST;
  if (scan->query.key && scan->stage == STAGE_RANGE) {
    Key key = key_make(&store->cache.secret, &scan->low);
    TRY(load_key(store, &key, depth));
  } else {
    TRY(load_all(store, depth));
  }
  TRY(index_get(&store->cache, scan->index, tree));
  if (scan->placed && scan->changes == store->cache.changes) return TTL_OK;
  place_by_query(scan, *tree);
  if (scan->resumes) place_after_last_row(scan);
  /* A write for each row must not make a scan endless. In order of key, where no key can come
   * twice, it gives new rows up to the number that it started with. */
  if (!scan->placed && scan->index == LIVE_BY_KEY) scan->newcomers = (int64_t)(*tree)->size;
  scan->placed = true;
  scan->changes = store->cache.changes;
  return TTL_OK;
}

static void skip_all_that_ended(TtlScan *scan, const Tree *tree) {
  int64_t through = scan->query.history ? clock_horizon(scan->store) : scan->query.time;
  if (scan->query.descending) {
    scan->end = index_count_timeless(tree);
  } else {
    size_t first = index_count_through(tree, through);
    if (first > scan->first) scan->first = first;
  }
}

/* Goes to the one version of a key that can be live at the scan's time, or if that is behind, on to
 * the next key. */
static void skip_other_versions(TtlScan *scan, const TtlValue *key) {
  Record place = {.key = *key, .since = scan->query.time, .seq = INT64_MAX};
  size_t after = index_rank(&scan->store->cache, scan->index, &place, 0, true);
  if (scan->query.descending) {
    scan->end = after <= scan->end ? after : rank_of_key(scan, key, false);
  } else {
    scan->first = after > scan->first ? after - 1 : rank_of_key(scan, key, true);
  }
}

/* Steps over the numbers between a widened bound and the text, if this key is one. */
static bool skip_larger_numbers(TtlScan *scan, const TtlValue *key) {
  if (!scan->last_number.type || scan->query.by_end || !is_number(key) ||
      key_compare(key, &scan->last_number) <= 0)
    return false;
  if (scan->query.descending) {
    scan->end = rank_of_key(scan, &scan->last_number, true);
  } else {
    scan->first = rank_of_key(scan, &(TtlValue){.type = TTL_TEXT}, false);
  }
  return true;
}

/* ---- Moving ---- */

static inline PREFETCHER void prefetch_first_rows(const TtlScan *scan, const Tree *tree) {
  for (size_t i = 0; i < PREFETCH_DISTANCE && scan->first + i < scan->end; i++) {
    size_t rank = scan->query.descending ? scan->end - 1 - i : scan->first + i;
    cache_prefetch(&scan->store->cache, tree_at(tree, rank, NULL)->handle);
  }
}

/* Each gives an entry whose handle is 0 at the end of its stage. */
static TtlStatus next_in_index(TtlScan *scan, Entry *entry) {
  const Cache *cache = &scan->store->cache;
  const Tree *tree;
  bool was_placed = scan->placed;
  TRY(find_place(scan, &tree));
  if (!was_placed) prefetch_first_rows(scan, tree);
  for (unsigned misses = 1; scan->first < scan->end; misses++) {
    size_t run;
    const Item *item = tree_at(tree, scan->query.descending ? --scan->end : scan->first++, &run);
    if (run > PREFETCH_DISTANCE) cache_prefetch(cache, item[PREFETCH_DISTANCE].handle);
    cache_read(cache, item->handle, entry);
    if (skip_larger_numbers(scan, &entry->record.key)) continue;
    if (is_wanted(scan, &entry->record)) return TTL_OK;
    if (scan->query.by_end && ended_too_early(scan, &entry->record))
      skip_all_that_ended(scan, tree);
    if (scan->index == ALL_BY_KEY && !scan->query.history && misses % MISSES_BEFORE_SEEKING == 0)
      skip_other_versions(scan, &entry->record.key);
  }
  entry->handle = 0;
  return TTL_OK;
}

static TtlStatus next_by_lookup(TtlScan *scan, Entry *entry) {
  entry->handle = 0;
  if (scan->resumes) return TTL_OK;
  Key key = key_make(&scan->store->cache.secret, &scan->low);
  TRY(look_up(scan->store, &key, scan->query.time, entry));
  if (entry->handle && !is_wanted(scan, &entry->record)) entry->handle = 0;
  return TTL_OK;
}

bool ttl_has_numerals(const TtlStore *store) {
  return store->state.ledger.numeric_text;
}

static bool minds_numerals(const TtlScan *scan) {
  return scan->query.loose && ttl_has_numerals(scan->store);
}

static void next_stage(TtlScan *scan) {
  bool numerals = scan->stage != STAGE_NUMERALS && scan->query.key && is_number(&scan->low) &&
                  minds_numerals(scan);
  scan->stage = numerals ? STAGE_NUMERALS : STAGE_DONE;
  scan->placed = scan->resumes = false;
}

TtlStatus ttl_scan_next(TtlScan *scan) {
  drop_large_value(scan);
  for (; scan->stage != STAGE_DONE; next_stage(scan)) {
    Entry entry;
    TtlStatus status = (scan->stage == STAGE_LOOKUP ? next_by_lookup : next_in_index)(scan, &entry);
    if (!status && !entry.handle) continue;
    if (!status) status = take_row(scan, &entry);
    if (status) scan->stage = STAGE_DONE;
    scan->resumes = true;
    return status;
  }
  return TTL_OK;
}

/* Taken for a number, a numeral sorts before all text, so it may meet an upper bound that as text
 * it is past. Every numeral is before ":". No conversion is at work if the bound is itself a
 * numeral, and between two text bounds a number is out of range. */
static void widen_for_numerals(TtlScan *scan) {
  TtlValue past_numerals = {TTL_TEXT, 1, .bytes = (const uint8_t *)":"};
  if (scan->high.type == TTL_TEXT && (scan->low.type == TTL_TEXT || is_numeral(&scan->high)))
    return;
  if (is_number(&scan->high)) scan->last_number = scan->high;
  if (key_compare(&scan->high, &past_numerals) < 0) scan->high = past_numerals;
}

static TtlStatus copy_bounds(TtlScan *scan, const TtlQuery *query) {
  const TtlValue *low = query->key ? query->key : query->low;
  const TtlValue *high = query->key ? NULL : query->high;
  scan->low = low ? value_normalize(low) : (TtlValue){0};
  scan->high = high ? value_normalize(high) : (TtlValue){0};
  scan->last_number.type = TTL_NULL;
  if (high && minds_numerals(scan)) widen_for_numerals(scan);
  scan->query.key = query->key ? &scan->low : NULL;
  scan->query.low = low ? &scan->low : NULL;
  scan->query.high = query->key ? &scan->low : high ? &scan->high : NULL;
  return own_bytes(scan, &scan->bound_bytes, &scan->low, &scan->high);
}

static TtlRange range_in(const TtlStore *store, TtlRange range) {
  return (TtlRange){range.applies, time_in(store, range.min), time_in(store, range.max)};
}

TtlStatus ttl_scan_start(TtlScan *scan, const TtlQuery *query) {
  TtlStore *store = scan->store;
  scan->stage = STAGE_DONE;
  scan->query = *query;
  TRY(clock_read_time(store, query->time, &scan->query.time));
  if (query->key && query->key->size > TTL_MAX_KEY_BYTES) return TTL_OK;
  TRY(copy_bounds(scan, query));
  scan->query.since = range_in(store, query->since);
  scan->query.end = range_in(store, query->end);
  if (query->key) scan->query.by_end = scan->query.descending = false;
  scan->began_at_present = scan->query.time >= store->state.ledger.clock;
  scan->heads_only = false;
  scan->start_seq = store->state.ledger.seq;
  scan->newcomers = 0;
  scan->placed = scan->resumes = false;
  scan->stage = query->key && !query->history ? STAGE_LOOKUP : STAGE_RANGE;
  return ttl_scan_next(scan);
}

const TtlVersion *ttl_scan_row(const TtlScan *scan) {
  return scan->stage == STAGE_DONE ? NULL : &scan->row;
}

/* Finds the current row's version in the cache again, if it is still anywhere. */
static TtlStatus find_again(TtlScan *scan, Entry *found) {
  TtlStore *store = scan->store;
  const Record *row = &scan->entry.record;
  Key key = key_make(&store->cache.secret, &row->key);
  TRY(load_key(store, &key, PRESENT_ONLY));
  if (cache_find(&store->cache, &key, KIND_VALUE, found) && found->record.seq == row->seq) {
    return TTL_OK;
  }
  TRY(load_key(store, &key, WITH_PAST));
  TRY(timeline_find(&store->cache, &key, KIND_VALUE, row->since, row->seq, found, NULL));
  if (found->handle && found->record.seq != row->seq) found->handle = 0;
  if (found->handle && !retention_keeps(store, &found->record)) found->handle = 0;
  return TTL_OK;
}

static bool holds_value(const TtlScan *scan) {
  return scan->large_value || value_is_copied(&scan->entry.record);
}

TtlStatus ttl_scan_value(TtlScan *scan, TtlResult *result) {
  if (holds_value(scan) || scan->entry_changes == scan->store->cache.changes)
    return rows_fetch_value(scan->store, &scan->entry.record, result);
  Entry found;
  *result = (TtlResult){0};
  TRY(find_again(scan, &found));
  return found.handle ? rows_fetch_value(scan->store, &found.record, result) : TTL_OK;
}

TtlStatus scans_secure_values(TtlStore *store) {
  for (TtlScan *scan = store->scans; scan; scan = scan->next) {
    if (scan->stage == STAGE_DONE || holds_value(scan)) continue;
    TtlResult fetched;
    TRY(ttl_scan_value(scan, &fetched));
    if (!fetched.value.size) continue;
    scan->large_value =
        fetched.owned ? fetched.owned : store->host.resize(NULL, fetched.value.size);
    if (!scan->large_value) return TTL_NO_MEMORY;
    if (!fetched.owned) memcpy(scan->large_value, fetched.value.bytes, fetched.value.size);
    scan->entry.record.external = false;
    scan->entry.record.value.bytes = scan->large_value;
  }
  return TTL_OK;
}
