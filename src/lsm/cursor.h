/*
 * Walking a map's keys in either direction.
 *
 * A cursor survives any change to its map. It sees all that was there at its last seek and has not
 * changed since. Later changes it may or may not see, so that a walk which writes as it goes does
 * not have the write buffer sorted at every step.
 */
#ifndef TTL_CURSOR_H
#define TTL_CURSOR_H

#include "lsm/map.h"
#include "lsm/merger.h"

/* Zeroed, it is ready for a seek. */
typedef struct {
  Map *map;
  Merger merger;
  Buffer prefix; /* it ends with the keys that start with this */
  bool by_stem;  /* the prefix is a stem */
  uint32_t stem_hash;
  Buffer gap; /* the keys still to come are at or after this, or if descending before it */
  /* Whether the merger was put at the gap. It is still there while the map's `layout`, its write
   * buffer's `sorts` and the address of that buffer's bytes equal these copies. */
  bool is_placed;
  uint64_t layout, sorts;
  const uint8_t *buffered;
  Buffer copy; /* the last key and value given */
} MapCursor;

void map_cursor_free(MapCursor *cursor);
/* `gap` starts with the `prefix_size` bytes that all wanted keys do. */
TtlStatus map_cursor_seek(MapCursor *cursor, Map *map, Slice gap, size_t prefix_size,
                          bool descending);
/* The key and value are valid until the cursor moves. After a failure it must seek again. */
TtlStatus map_cursor_next(MapCursor *cursor, Entry *entry, bool *found);

#endif
