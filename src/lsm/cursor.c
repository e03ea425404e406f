/* A map's cursor: a merger that hides deleted keys, and finds its place again after a change. */
#include "lsm/cursor.h"

#include "lsm/map_state.h"
#include "lsm/tuning.h"

void map_cursor_free(MapCursor *cursor) {
  if (!cursor->map) return;
  const TtlHost *host = cursor->map->storage.host;
  merger_free(&cursor->merger);
  buffer_free(&cursor->prefix, host);
  buffer_free(&cursor->gap, host);
  buffer_free(&cursor->copy, host);
  *cursor = (MapCursor){0};
}

/* `is_ahead` if the gap is not behind where the merger was. */
static TtlStatus place_at_gap(MapCursor *cursor, bool is_ahead) {
  Map *map = cursor->map;
  Target target = {buffer_slice(&cursor->gap), cursor->by_stem, cursor->stem_hash};
  bool has_same_runs = cursor->is_placed && cursor->layout == map->layout;
  cursor->is_placed = false;
  TRY(write_buffer_sort(&map->buffer, map->storage.host));
  if (!has_same_runs) {
    size_t runs = manifest_count(&map->manifest);
    TRY(merger_start(&cursor->merger, &map->storage, &map->buffer,
                     runs ? manifest_run(&map->manifest, 0) : NULL, runs));
  }
  TRY((has_same_runs && is_ahead ? merger_skip_to : merger_seek)(&cursor->merger, &target));
  cursor->layout = map->layout;
  cursor->sorts = map->buffer.sorts;
  cursor->buffered = map->buffer.bytes.data;
  cursor->is_placed = true;
  return TTL_OK;
}

static bool is_still_to_come(const MapCursor *cursor, Slice key) {
  return (slice_compare(key, buffer_slice(&cursor->gap)) < 0) == cursor->merger.descending;
}

TtlStatus map_cursor_seek(MapCursor *cursor, Map *map, Slice gap, size_t prefix_size,
                          bool descending) {
  TTL_ASSERT(prefix_size <= gap.size && (!cursor->map || cursor->map == map));
  const TtlHost *host = map->storage.host;
  Slice prefix = {gap.bytes, prefix_size};
  bool is_ahead = cursor->is_placed && descending == cursor->merger.descending &&
                  slice_equal(prefix, buffer_slice(&cursor->prefix)) &&
                  is_still_to_come(cursor, gap);
  bool was_placed = cursor->is_placed;
  cursor->map = map;
  cursor->is_placed = false;
  TRY(buffer_set(&cursor->prefix, host, prefix));
  TRY(buffer_set(&cursor->gap, host, gap));
  cursor->is_placed = was_placed;
  cursor->merger.descending = descending;
  cursor->by_stem = prefix_size && map->storage.stem_length(prefix) == prefix_size;
  if (cursor->by_stem) cursor->stem_hash = storage_hash(&map->storage, prefix);
  return place_at_gap(cursor, is_ahead);
}

/* Puts the gap just past a key. The least key after any other is that one with a zero added. */
static TtlStatus move_gap_past(MapCursor *cursor, Slice key) {
  Buffer *gap = &cursor->gap;
  TRY(buffer_set(gap, cursor->map->storage.host, key));
  if (!cursor->merger.descending) gap->data[gap->size++] = 0;
  return TTL_OK;
}

/* ---- Leaping over deleted keys ----
 * If as many keys are before one place as before another, there is none between them. */

/* Moves the gap to the first key of a block, if it is further on and passes no key that exists. */
static TtlStatus try_leap(MapCursor *cursor, Run *run, int64_t number, int64_t count_before,
                          bool *has_leapt) {
  Storage *storage = &cursor->map->storage;
  *has_leapt = false;
  if (number < run->first_block || number >= run->blocks[0]) return TTL_OK;
  Block *block;
  int64_t count;
  TRY(block_get(storage, run_block_name(run, 0, number), 0, &block));
  Slice key = list_key(&block->list, 0);
  TtlStatus status = map_count_before(cursor->map, key, &count);
  *has_leapt = !status && count == count_before && is_still_to_come(cursor, key) &&
               slice_starts_with(key, buffer_slice(&cursor->prefix));
  if (*has_leapt) status = buffer_set(&cursor->gap, storage->host, key);
  block_release(block);
  return status;
}

/* Doubles its stride along the run that has the deleted keys, and then halves it. */
static TtlStatus leap_along(MapCursor *cursor, Run *run, int64_t number) {
  int64_t count_before, direction = cursor->merger.descending ? -1 : 1;
  TRY(map_count_before(cursor->map, buffer_slice(&cursor->gap), &count_before));
  bool is_doubling = true, has_leapt;
  for (int64_t stride = 1; stride; stride = is_doubling ? stride * 2 : stride / 2) {
    TRY(try_leap(cursor, run, number + direction * stride, count_before, &has_leapt));
    if (has_leapt) number += direction * stride;
    is_doubling &= has_leapt;
  }
  return place_at_gap(cursor, true);
}

/* ---- Stepping ---- */

static TtlStatus give_entry(MapCursor *cursor, Entry *entry) {
  Buffer *copy = &cursor->copy;
  TRY(buffer_reserve(copy, cursor->map->storage.host, entry->key.size + entry->value.size + 1));
  put_slice(put_slice(copy->data, entry->key), entry->value);
  entry->key.bytes = copy->data;
  entry->value.bytes = copy->data + entry->key.size;
  return move_gap_past(cursor, entry->key);
}

static TtlStatus catch_up_with_map(MapCursor *cursor) {
  const WriteBuffer *buffer = &cursor->map->buffer;
  if (!cursor->is_placed || cursor->layout != cursor->map->layout)
    return place_at_gap(cursor, true);
  if (cursor->sorts == buffer->sorts && cursor->buffered == buffer->bytes.data) return TTL_OK;
  merger_seek_buffer(&cursor->merger, buffer_slice(&cursor->gap));
  cursor->sorts = buffer->sorts;
  cursor->buffered = buffer->bytes.data;
  return TTL_OK;
}

static TtlStatus step_cursor(MapCursor *cursor, Entry *entry, bool *found) {
  Merger *merger = &cursor->merger;
  TRY(catch_up_with_map(cursor));
  for (int deleted = 1; merger_peek(merger, entry); deleted++) {
    if (!slice_starts_with(entry->key, buffer_slice(&cursor->prefix))) break;
    if (!is_still_to_come(cursor, entry->key))
      return rows_damaged(cursor->map->storage.rows, "keys are out of order");
    *found = entry->exists;
    TRY(*found ? give_entry(cursor, entry) : move_gap_past(cursor, entry->key));
    const Source *oldest = merger_oldest(merger);
    if (!*found && deleted % DELETED_BEFORE_LEAPING == 0 && oldest->run) {
      Run *run = oldest->run;
      int64_t number = oldest->number;
      TRY(merger_advance(merger));
      TRY(leap_along(cursor, run, number));
    } else {
      TRY(merger_advance(merger));
    }
    if (*found) break;
  }
  return TTL_OK;
}

TtlStatus map_cursor_next(MapCursor *cursor, Entry *entry, bool *found) {
  *found = false;
  TtlStatus status = step_cursor(cursor, entry, found);
  if (status) cursor->is_placed = false;
  return status;
}
