/* A map's parts, for the files that implement map.h, cursor.h, log.h and repair.h. */
#ifndef TTL_MAP_STATE_H
#define TTL_MAP_STATE_H

#include "lsm/manifest.h"
#include "lsm/write_buffer.h"

typedef enum {
  MAP_UNREAD,  /* memory says nothing about storage */
  MAP_CURRENT, /* memory is what storage was as of `log_row` */
  MAP_CHANGED, /* the same, with entries that are not yet in the log */
  MAP_SPILLED  /* the runs have changed, and the manifest in storage does not say so yet */
} MapPhase;

typedef struct Map {
  Storage storage;
  Manifest manifest;
  WriteBuffer buffer;
  MapPhase phase;
  uint64_t layout; /* goes up whenever the runs change */

  int64_t log_row; /* the number of the last one read or written, and its checksum */
  uint64_t log_sum;
  size_t logged_bytes; /* how much of the write buffer is in the log */
  size_t log_overhead; /* the bytes of its rows that are not entries */
  Buffer header;       /* the caller's bytes in the last row */
  Buffer row;

  Buffer value;    /* the one that map_get() last found in a run */
  Buffer last_key; /* the key that it last looked for there */
} Map;

#endif
