/*
 * Walking several runs, and perhaps the write buffer, as one list with one entry for each key.
 * Cursors, merges and repairs all go through this.
 */
#ifndef TTL_MERGER_H
#define TTL_MERGER_H

#include "lsm/run.h"
#include "lsm/write_buffer.h"

typedef enum {
  MERGER_READS,    /* through the cache */
  MERGER_CONSUMES, /* erases each block that it leaves, and counts what the runs have lost */
  MERGER_SALVAGES  /* passes over the blocks that it cannot read */
} MergerMode;

typedef struct {
  Run *run;              /* NULL for the write buffer */
  Block *block;          /* a reference, or NULL */
  int64_t number, index; /* of the block, and of the entry in it */
  Entry entry;
  bool has_entry;
  bool follows_damage; /* entries just before this one, or before the end, are lost */
} Source;

typedef struct {
  Storage *storage;
  const WriteBuffer *buffer;
  MergerMode mode;
  bool descending;
  Source *sources; /* newest first */
  size_t count, capacity;
  uint8_t queue[MAX_RUNS + 1]; /* those that have an entry: the next key first, then the newest */
  size_t queued;
  size_t level; /* how many of them are at the key that merger_peek() gave */
} Merger;

/* Takes `count` runs, oldest first, which must stay where they are. `merger` is zeroed or was
 * started before, and `buffer` may be NULL. */
TtlStatus merger_start(Merger *merger, Storage *storage, const WriteBuffer *buffer, Run *runs,
                       size_t count);
void merger_free(Merger *merger);

/* Goes to the first key at or after the target's, or if descending to the last one before it. */
TtlStatus merger_seek(Merger *merger, const Target *target);
/* The same for a target that is not behind the merger, which mostly leaves its runs as they are. */
TtlStatus merger_skip_to(Merger *merger, const Target *target);
/* After the write buffer has changed, finds the place in it again. */
void merger_seek_buffer(Merger *merger, Slice key);

/* The next key's entry, valid until the merger or the buffer changes. False at the end. */
bool merger_peek(Merger *merger, Entry *entry);
/* Moves past the key that merger_peek() gave. */
TtlStatus merger_advance(Merger *merger);

/* The source of the oldest entry for that key. */
static inline const Source *merger_oldest(const Merger *merger) {
  return &merger->sources[merger->queue[merger->level - 1]];
}

#endif
