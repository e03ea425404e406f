/* Writing the log, and replaying it into the write buffer to catch up with storage. */
#include "lsm/log.h"

#include "lsm/map_state.h"
#include "lsm/merge.h"
#include "lsm/tuning.h"

/* About what SQLite spends on a row. */
#define ROW_OVERHEAD_BYTES 24

Slice log_header(const Map *map) {
  return buffer_slice(&map->header);
}

int64_t log_position(const Map *map) {
  return map->log_row;
}

static void empty_log_in_memory(Map *map) {
  write_buffer_clear(&map->buffer, map->storage.host);
  map->logged_bytes = map->log_overhead = 0;
  map->layout++;
}

static bool is_cacheable(const Map *map, Slice key) {
  return map->storage.stem_length(key) == key.size;
}

/* Also tells whether the entries are well formed. */
static bool forget_changed_keys(Map *map, Reader entries) {
  for (Entry entry; entry_get(&entries, &entry);) {
    if (map->storage.cached.bytes && is_cacheable(map, entry.key))
      cache_forget_key(&map->storage.cached, storage_hash(&map->storage, entry.key));
  }
  return !entries.failed;
}

/* ---- Change lists ----
 * One holds the checksums of the manifest before and after a flush, and then hashes. */

static int64_t change_list_row(int64_t flush) {
  return ROW_CHANGES + flush % CHANGE_LISTS;
}

static TtlStatus write_change_list(Map *map, uint64_t sum_before) {
  /* An entry takes at least two bytes, and its hash four. The last put_fixed() overshoots. */
  TRY(buffer_reserve(&map->row, map->storage.host, 24 + 2 * map->buffer.bytes.size));
  uint8_t *out = put_fixed(put_fixed(map->row.data, sum_before), map->manifest.sum);
  Reader reader = write_buffer_reader(&map->buffer, 0);
  for (Entry entry; entry_get(&reader, &entry);) {
    if (!is_cacheable(map, entry.key)) continue;
    put_fixed(out, storage_hash(&map->storage, entry.key));
    out += sizeof(uint32_t);
  }
  return rows_put(map->storage.rows, change_list_row(map->manifest.flushes),
                  slice_between(map->row.data, out), NULL);
}

typedef struct {
  Map *map;
  uint64_t sum; /* of the manifest that the cache has been brought up to */
} ChangeListRead;

static TtlStatus apply_change_list(void *state, const TtlRow *row) {
  ChangeListRead *read = state;
  Reader reader = reader_of(row->body, row->size);
  if (get_fixed(&reader) != read->sum) return TTL_OK;
  read->sum = get_fixed(&reader);
  for (const uint8_t *bytes; (bytes = get_bytes(&reader, sizeof(uint32_t)));) {
    uint32_t hash =
        bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    cache_forget_key(&read->map->storage.cached, hash);
  }
  return TTL_OK;
}

/* Reads the manifest, and forgets whatever has changed since the one before. */
static TtlStatus read_manifest_and_changes(Map *map) {
  Manifest *manifest = &map->manifest;
  ChangeListRead read = {map, manifest->sum};
  int64_t flush = manifest->flushes;
  TRY(manifest_read(manifest, &map->storage));
  bool is_worth_following = map->storage.cached.bytes && manifest->flushes - flush <= CHANGE_LISTS;
  while (is_worth_following && flush++ < manifest->flushes) {
    int64_t row = change_list_row(flush);
    TRY(rows_read_sound(map->storage.rows, row, row, apply_change_list, &read));
  }
  if (read.sum != manifest->sum) cache_forget_all(&map->storage.cached);
  return TTL_OK;
}

/* ---- Reading ---- */

static bool continues_log(const Map *map, const TtlRow *row) {
  Reader reader = reader_of(row->body, row->size);
  return row->id == ROW_LOG + map->log_row + 1 && get_fixed(&reader) == map->log_sum;
}

static TtlStatus apply_log_row(Map *map, const TtlRow *row) {
  Reader reader = reader_of(row->body, row->size);
  get_fixed(&reader);
  Slice header = get_slice(&reader), entries = slice_between(reader.at, reader.end);
  if (reader.failed || !forget_changed_keys(map, reader))
    return rows_damaged(map->storage.rows, "a row of the log is malformed");
  TRY(buffer_set(&map->header, map->storage.host, header));
  TRY(buffer_append(&map->buffer.bytes, map->storage.host, entries.bytes, entries.size));
  map->logged_bytes = map->buffer.bytes.size;
  map->log_overhead += row->size - entries.size + ROW_OVERHEAD_BYTES;
  map->log_row = row->id - ROW_LOG;
  map->log_sum = row->sum;
  return TTL_OK;
}

typedef struct {
  Map *map;
  bool has_place; /* the rows that come now are new to the map */
  bool has_lost_rows;
} LogRead;

static TtlStatus follow_log_row(void *state, const TtlRow *row) {
  LogRead *read = state;
  Map *map = read->map;
  if (!read->has_place) {
    read->has_place = row->id == ROW_LOG + map->log_row && row->sum == map->log_sum;
    return read->has_place ? TTL_OK : TTL_STOPPED;
  }
  return continues_log(map, row) ? apply_log_row(map, row)
                                 : rows_damaged(map->storage.rows, "the log has a gap");
}

TtlStatus log_follow(Map *map, bool *followed) {
  LogRead read = {.map = map};
  *followed = false;
  if (map->phase != MAP_CURRENT) return TTL_OK;
  TRY(rows_read(map->storage.rows, ROW_LOG + map->log_row, INT64_MAX, follow_log_row, &read));
  *followed = read.has_place;
  return TTL_OK;
}

static void stand_before_log(Map *map) {
  map->log_row = map->manifest.log_start - 1;
  map->log_sum = map->manifest.sum;
}

TtlStatus log_read(Map *map) {
  /* The rows that the buffer came from may have been rolled back. */
  if (map->phase == MAP_SPILLED) map_forget(map);
  forget_changed_keys(map, write_buffer_reader(&map->buffer, 0));
  empty_log_in_memory(map);
  TRY(read_manifest_and_changes(map));
  stand_before_log(map);
  LogRead read = {.map = map, .has_place = true};
  TRY(rows_read(map->storage.rows, ROW_LOG, INT64_MAX, follow_log_row, &read));
  if (map->log_row < map->manifest.log_start)
    return rows_damaged(map->storage.rows, "the log is missing");
  map->phase = MAP_CURRENT;
  return TTL_OK;
}

static void lose_log_so_far(LogRead *read) {
  read->has_lost_rows = true;
  empty_log_in_memory(read->map);
}

static TtlStatus salvage_log_row(void *state, const TtlRow *row) {
  LogRead *read = state;
  if (!continues_log(read->map, row)) lose_log_so_far(read);
  TtlStatus status = apply_log_row(read->map, row);
  if (status != TTL_CORRUPT) return status;
  lose_log_so_far(read);
  return TTL_OK;
}

static TtlStatus stop_at_any_row(void *found, const TtlRow *row) {
  (void)row;
  *(bool *)found = true;
  return TTL_STOPPED;
}

TtlStatus log_read_remains(Map *map, bool *has_lost_rows) {
  Rows *rows = map->storage.rows;
  log_create(map);
  TtlStatus status = manifest_read(&map->manifest, &map->storage);
  if (status != TTL_CORRUPT) TRY(status);
  stand_before_log(map);
  LogRead read = {.map = map};
  TRY(rows_read_sound(rows, ROW_LOG, ROW_LOG + ROW_VALUES, salvage_log_row, &read));
  bool has_more = false;
  status = rows_read(rows, ROW_LOG + map->log_row + 1, INT64_MAX, stop_at_any_row, &has_more);
  if (status != TTL_CORRUPT) TRY(status);
  if (status || has_more || map->log_row < map->manifest.log_start) lose_log_so_far(&read);
  map->log_row = min64(max64(map->log_row, 0), INT32_MAX);
  *has_lost_rows = read.has_lost_rows;
  return TTL_OK;
}

/* ---- Writing ---- */

void log_create(Map *map) {
  map_forget(map);
  map->storage.host->randomize(&map->storage.secret, sizeof map->storage.secret);
  map->phase = MAP_SPILLED;
}

static TtlStatus append_log_row(Map *map, Slice header, bool starts_log) {
  Reader unlogged = write_buffer_reader(&map->buffer, map->logged_bytes);
  Slice entries = slice_between(unlogged.at, unlogged.end);
  TRY(buffer_reserve(&map->row, map->storage.host,
                     8 + MAX_VARINT_BYTES + header.size + entries.size));
  uint8_t *out = put_slice(put_varint(put_fixed(map->row.data, map->log_sum), header.size), header);
  map->log_overhead += (size_t)(out - map->row.data) + ROW_OVERHEAD_BYTES;
  Slice row = slice_between(map->row.data, put_slice(out, entries));
  TRY(buffer_set(&map->header, map->storage.host, header));
  TRY((starts_log ? rows_put : rows_append)(map->storage.rows, ROW_LOG + map->log_row + 1, row,
                                            &map->log_sum));
  map->log_row++;
  map->logged_bytes = map->buffer.bytes.size;
  map->phase = MAP_CURRENT;
  return TTL_OK;
}

static TtlStatus flush_buffer(Map *map) {
  map->phase = MAP_SPILLED;
  map->layout++;
  return merge_flush(&map->manifest, &map->storage, &map->buffer);
}

TtlStatus log_spill(Map *map) {
  if (map->buffer.bytes.size < BULK_BUFFER_BYTES) return TTL_OK;
  TRY(flush_buffer(map));
  empty_log_in_memory(map);
  return TTL_OK;
}

static TtlStatus restart_log(Map *map, bool compact) {
  Manifest *manifest = &map->manifest;
  Rows *rows = map->storage.rows;
  uint64_t sum_before = manifest->sum;
  bool lists_changes =
      !compact && map->phase != MAP_SPILLED && map->buffer.bytes.size < 2 * WRITE_BUFFER_BYTES;
  /* Erased first, so that the host can put the run in the same pages. */
  TRY(rows_erase(rows, ROW_LOG, INT64_MAX));
  TRY(flush_buffer(map));
  if (compact) {
    TRY(merge_everything(manifest, &map->storage));
    TRY(rows_erase(rows, ROW_CHANGES, ROW_RUNS - 1));
    cache_forget_all(&map->storage.cached);
  }
  manifest->flushes++;
  manifest->log_start = map->log_row + 1;
  TRY(manifest_write(manifest, &map->storage));
  if (lists_changes) TRY(write_change_list(map, sum_before));
  empty_log_in_memory(map);
  stand_before_log(map);
  return TTL_OK;
}

TtlStatus log_commit(Map *map, Slice header, bool compact) {
  TTL_ASSERT(map->phase != MAP_UNREAD);
  compact = compact && (map->buffer.bytes.size || manifest_count(&map->manifest) > 1);
  bool restarts = compact || map->phase == MAP_SPILLED ||
                  map->buffer.bytes.size + map->log_overhead / 2 >= WRITE_BUFFER_BYTES;
  if (restarts) TRY(restart_log(map, compact));
  return append_log_row(map, header, restarts);
}
