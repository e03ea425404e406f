/*
 * Runs: sorted entries in a B-tree of blocks, which is searched where it is stored.
 *
 * Level 0 holds the entries. Each block of level 1 has a filter of the stems under it. Blocks are
 * numbered along their level, so a walk needs no index. A run never changes, except during a merge:
 * the output then grows at its end, and the inputs lose blocks from their start.
 */
#ifndef TTL_RUN_H
#define TTL_RUN_H

#include "lsm/block.h"

#define MAX_RUNS 128
#define MAX_HEIGHT 15
#define MAX_BLOCKS (INT64_C(1) << 28)

typedef enum { RUN_IDLE, RUN_OUTPUT, RUN_INPUT } RunRole;

typedef struct {
  int64_t serial; /* no other run of this map ever has it */
  int64_t place;  /* below MAX_RUNS; chooses the ids of its rows, and is used again */
  int64_t tier;
  RunRole role;
  int64_t height;                 /* the level of its root; 0 while it is empty */
  int64_t blocks[MAX_HEIGHT + 1]; /* on each level */
  int64_t entries, bytes, weight; /* as it was written */
  /* In a merge, the output has the keys before the boundary, and the inputs those from it on. The
   * output owns the bytes. */
  Slice boundary;
  int64_t first_block, merged_weight; /* an input's first block left; the weight that it has lost */
  Block *root;                        /* a reference, or NULL until it is needed */
} Run;

static inline int64_t run_row(const Run *run, int64_t level, int64_t number) {
  return ROW_RUNS + (run->place * (MAX_HEIGHT + 1) + level) * MAX_BLOCKS + number;
}

BlockName run_block_name(const Run *run, int64_t level, int64_t number);
/* False for a key on the other side of a merge's boundary. */
bool run_answers_for(const Run *run, Slice key);
void run_forget_root(Run *run);
/* Takes its index blocks out of the cache. */
void run_forget_index(Storage *storage, const Run *run);
TtlStatus run_erase(Storage *storage, const Run *run);

/* What is being looked for. */
typedef struct {
  Slice key;
  bool by_stem; /* only keys with the same stem, whose hash follows, are of interest */
  uint32_t stem_hash;
} Target;

#define NO_BLOCK (-1)

/* Finds the block of entries in which the key belongs, which in an input may have gone. Its number
 * is NO_BLOCK if the run is empty, or its filter rules the stem out. */
TtlStatus run_locate(Storage *storage, Run *run, const Target *target, Child *child);
/* How many blocks at the start of level 1 a merge has left behind, which no search can reach. */
TtlStatus run_count_spent_index(Storage *storage, Run *run, int64_t *blocks);
/* Looks for the target's key. A value is copied to `value`. With `keeps_block`, the block goes into
 * the cache, for a caller that is likely to want its neighbours. */
TtlStatus run_get(Storage *storage, Run *run, const Target *target, bool keeps_block, Entry *entry,
                  Buffer *value, bool *found);
/* The weight of the entries before `key`. */
TtlStatus run_weight_before(Storage *storage, Run *run, Slice key, int64_t *weight);

#endif
