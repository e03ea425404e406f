/*
 * The trie's nodes as rows. A node covers a span of buckets and has two logs, each a list of
 * chunks: recent records, and in a leaf an archive of closed ones. A branch also has a directory,
 * which describes its 16 children, so that a missing chunk is noticed.
 */
#ifndef TTL_NODE_H
#define TTL_NODE_H

#include "frame.h"

/* The size at which a log is dealt or split. Tests build with a tiny one; the format is the same.
 */
#ifndef TTL_NODE_BYTES
#define TTL_NODE_BYTES (128 << 10)
#endif

#define CHILDREN 16U
#define MOST_RUNS_HELD 56 /* by one node's slices */

typedef enum { RECENT, ARCHIVE, LOGS } LogId;

typedef struct {
  int64_t chunks, bytes, weight;
  int64_t base_bytes, base_weight; /* just after it was last rewritten */
} Log;

typedef struct {
  int64_t is_branch;
  Log logs[LOGS];
  int64_t slices, first_run; /* the last few recent chunks are in runs (run.h), from this one on */
  int64_t archive_due; /* no archived record's closed_due() is before this, but for those... */
  int64_t held_since;  /* ...that backups held when their drops were one less than this; or 0 */
} Node;

typedef struct {
  Node node;
  int64_t first_run, runs; /* the oldest that is kept, and the next */
  int64_t dealt; /* the log's rows up to this one are in the trie, and all but it erased */
} Root;

Node node_new(void);

TtlStatus root_decode(TtlStore *store, const TtlRow *row, Root *root);
TtlStatus root_read(TtlStore *store, Root *root);
TtlStatus root_write(TtlStore *store, const Root *root);

TtlStatus directory_read(TtlStore *store, Span span, Node children[CHILDREN]);
TtlStatus directory_write(TtlStore *store, Span span, const Node children[CHILDREN]);
TtlStatus directory_erase(TtlStore *store, Span span);

/* Sends frames to 16 batches by child, or to one. Those outside `wanted` are dropped, and a
 * carry goes to all. */
typedef struct {
  Span span, wanted;
  Batch *batches;
  bool by_child;
} Dealer;

TtlStatus deal_frames(TtlStore *store, const Dealer *dealer, const Batch *batch);
TtlStatus node_read_log(TtlStore *store, const Node *node, LogId id, const Dealer *dealer);
TtlStatus node_append(TtlStore *store, Node *node, Span span, LogId id, const Batch *batch);
/* The same for a batch that is already stored, as the node's slice of `run`. */
void node_add_slice(Node *node, int64_t run, const Batch *batch);
TtlStatus node_erase_log(TtlStore *store, Node *node, Span span, LogId id);

static inline bool is_child_of_root(Span span) {
  return span.count == BUCKETS / CHILDREN;
}

static inline Span child_span(Span span, uint32_t child) {
  return (Span){span.first + child * (span.count / CHILDREN), span.count / CHILDREN};
}

static inline Dealer dealer_to_one(Span span, Batch *batch) {
  return (Dealer){span, span, batch, false};
}

static inline Dealer dealer_to_children(Span span, Batch batches[CHILDREN]) {
  return (Dealer){span, span, batches, true};
}

void batches_free(TtlStore *store, Batch batches[CHILDREN]);

#endif
