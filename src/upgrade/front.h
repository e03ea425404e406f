/* The rows of format 1 that describe a store: its catalog, root, backups and log. doc/format1.md
 * has their bytes. */
#ifndef TTL_UPGRADE_FRONT_H
#define TTL_UPGRADE_FRONT_H

#include "store/store.h"

#define OLD_ROW_ROOT 1
#define OLD_ROW_BACKUPS 2
#define OLD_ROW_NODES (INT64_C(1) << 50)
#define OLD_ROW_DUES (OLD_ROW_NODES - 1)
#define OLD_ROW_RUNS (INT64_C(3) << 49)
#define OLD_ROW_LOG (INT64_C(1) << 52)
#define OLD_ROW_LOG_END (INT64_C(1) << 53)

#define OLD_MAX_CHUNKS (INT64_C(1) << 28)

typedef struct {
  int64_t chunks, bytes;
} OldLog;

/* A node of the trie. */
typedef struct {
  bool is_branch;
  OldLog recent, archive;
  int64_t slices, first_run; /* the last few recent chunks are in runs, from this one on */
} OldNode;

/* Its times are as stored, so they are ahead of the system's by `offset`. */
typedef struct {
  Catalog catalog;
  int64_t offset;
  Secret secret;
  OldNode root;
  bool has_clock;
  int64_t clock, seq, unmarked;
  uint64_t last_sum; /* of the log's newest row, which depends on all before it */
} OldFront;

/* Unless `tail` is NULL, appends to it the frames that have yet to enter the trie. */
TtlStatus old_front_read(TtlStore *store, OldFront *front, Buffer *tail);
OldNode old_node_get(Reader *reader);

static inline int64_t old_system_time(const OldFront *front, int64_t time) {
  return saturating_add(time, -front->offset);
}

#endif
