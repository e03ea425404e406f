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
  Buffer gap;      /* the keys still to come are at or after this, or if descending before it */
  bool is_placed;  /* the merger is at the gap, given that the three below are unchanged */
  uint64_t layout; /* of the map, */
  uint64_t sorts;  /* of its write buffer, */
  const uint8_t *buffered; /* and that buffer's address */
  Buffer copy;             /* the last key and value given */
} MapCursor;

void map_cursor_free(MapCursor *cursor);
/* `gap` starts with the `prefix_size` bytes that all wanted keys do. */
TtlStatus map_cursor_seek(MapCursor *cursor, Map *map, Slice gap, size_t prefix_size,
                          bool descending);
/* The key and value are valid until the cursor moves. After a failure it must seek again. */
TtlStatus map_cursor_next(MapCursor *cursor, Entry *entry, bool *found);

#endif
