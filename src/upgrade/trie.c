/*
 * Walking the trie of format 1, to replay each leaf's frames in the order written.
 *
 * Only a leaf's archive can be of any size, so that is read a chunk at a time. Format 1 kept the
 * recent logs and the tail small, and those on the path to the leaf are held whole.
 */
#include "upgrade/frame.h"
#include "upgrade/replay.h"

#define OLD_CHILDREN 16
#define OLD_DEEPEST 4
#define OLD_MOST_RUNS_HELD 56 /* by one node's slices */

typedef enum { OLD_RECENT, OLD_ARCHIVE, OLD_DIRECTORY } OldLane;

/* The buckets that a node covers. */
typedef struct {
  uint32_t first, depth;
} OldSpan;

typedef struct {
  TtlStore *store;
  OldReplay replay;
  Buffer tail, chunk;
  Buffer frames[OLD_DEEPEST + 1]; /* for the node at each depth, all that is not in an archive */
} OldWalk;

static uint32_t old_span_width(uint32_t depth) {
  return UINT32_C(1) << 4 * (OLD_DEEPEST - depth);
}

static int64_t old_node_row(OldSpan span, OldLane lane) {
  return OLD_ROW_NODES + ((span.first * INT64_C(8) + span.depth) * 4 + lane) * OLD_MAX_CHUNKS;
}

/* Appends the frames that concern a span. If they are the node's `own`, all must. */
static TtlStatus old_take_frames(TtlStore *store, Slice frames, OldSpan span, bool own,
                                 Buffer *taken) {
  Reader reader = reader_of(frames.bytes, frames.size);
  for (OldFrame frame; old_frame_next(&reader, &frame);) {
    if (frame.kind == OLD_CARRY || frame.bucket - span.first < old_span_width(span.depth)) {
      TRY(buffer_append(taken, &store->host, frame.whole.bytes, frame.whole.size));
    } else if (own) {
      return store_damaged(store, "a record is misplaced");
    }
  }
  return reader.failed ? store_damaged(store, "a record is cut short") : TTL_OK;
}

typedef struct {
  TtlStore *store;
  OldSpan span;
  Buffer *frames;
  OldLog found;
} OldLogRead;

static TtlStatus old_visit_chunk(void *state, const TtlRow *row) {
  OldLogRead *read = state;
  read->found.chunks++;
  read->found.bytes += (int64_t)row->size;
  return old_take_frames(read->store, (Slice){row->body, row->size}, read->span, true,
                         read->frames);
}

static TtlStatus old_require_whole(const OldLogRead *read, OldLog log) {
  bool is_whole = read->found.chunks == log.chunks && read->found.bytes == log.bytes;
  return is_whole ? TTL_OK : store_damaged(read->store, "a node has lost a chunk");
}

static TtlStatus old_read_recent(TtlStore *store, const OldNode *node, OldSpan span,
                                 Buffer *frames) {
  OldLogRead read = {store, span, frames, {0, 0}};
  int64_t first = old_node_row(span, OLD_RECENT), own_chunks = node->recent.chunks - node->slices;
  if (own_chunks)
    TRY(rows_read(&store->rows, first, first + own_chunks - 1, old_visit_chunk, &read));
  /* Only the root's children have slices, and a run has none for a child that it does not touch. */
  int64_t runs = node->slices && span.depth == 1 ? OLD_MOST_RUNS_HELD : 0;
  for (int64_t run = 0; run < runs && read.found.chunks < node->recent.chunks; run++) {
    int64_t row = OLD_ROW_RUNS + (node->first_run + run) * 32 + 1 + span.first / old_span_width(1);
    TRY(rows_read(&store->rows, row, row, old_visit_chunk, &read));
  }
  return old_require_whole(&read, node->recent);
}

/* Copies each chunk before `use` sees it, since a visitor of rows must not write any. */
static TtlStatus old_read_archive(OldWalk *walk, const OldNode *leaf, OldSpan span,
                                  TtlStatus (*use)(OldReplay *replay, Slice frames)) {
  OldLogRead read = {walk->store, span, &walk->chunk, {0, 0}};
  int64_t first = old_node_row(span, OLD_ARCHIVE);
  for (int64_t chunk = 0; chunk < leaf->archive.chunks; chunk++) {
    walk->chunk.size = 0;
    TRY(rows_read_one(&walk->store->rows, first + chunk, old_visit_chunk, &read));
    TRY(use(&walk->replay, buffer_slice(&walk->chunk)));
  }
  return old_require_whole(&read, leaf->archive);
}

static TtlStatus old_walk_leaf(OldWalk *walk, const OldNode *leaf, OldSpan span, Slice frames) {
  TRY(old_read_archive(walk, leaf, span, old_replay_preview));
  TRY(old_replay_preview(&walk->replay, frames));
  old_replay_start(&walk->replay);
  TRY(old_read_archive(walk, leaf, span, old_replay_archive));
  return old_replay_finish(&walk->replay, frames);
}

typedef struct {
  TtlStore *store;
  OldNode children[OLD_CHILDREN];
} OldDirectory;

static TtlStatus old_visit_directory(void *state, const TtlRow *row) {
  OldDirectory *directory = state;
  Reader reader = reader_of(row->body, row->size);
  for (int i = 0; i < OLD_CHILDREN; i++) directory->children[i] = old_node_get(&reader);
  return reader.failed ? store_damaged(directory->store, "a directory is malformed") : TTL_OK;
}

/* `newer` has the frames that are waiting above the node, its siblings' among them. */
static TtlStatus old_walk_node(OldWalk *walk, const OldNode *node, OldSpan span, Slice newer) {
  TtlStore *store = walk->store;
  Buffer *frames = &walk->frames[span.depth];
  frames->size = 0;
  TRY(old_read_recent(store, node, span, frames));
  TRY(old_take_frames(store, newer, span, false, frames));
  if (!node->is_branch) return old_walk_leaf(walk, node, span, buffer_slice(frames));

  if (span.depth == OLD_DEEPEST) return store_damaged(store, "the trie is too deep");
  OldDirectory directory = {.store = store};
  TRY(rows_read_one(&store->rows, old_node_row(span, OLD_DIRECTORY), old_visit_directory,
                    &directory));
  for (uint32_t i = 0; i < OLD_CHILDREN; i++) {
    OldSpan child = {span.first + i * old_span_width(span.depth + 1), span.depth + 1};
    TRY(old_walk_node(walk, &directory.children[i], child, buffer_slice(frames)));
  }
  return TTL_OK;
}

TtlStatus upgrade_read_records(TtlStore *store, RecordImporter *import) {
  OldFront front;
  OldWalk walk = {.store = store, .replay = {.store = store, .front = &front, .import = import}};
  TtlStatus status = old_front_read(store, &front, &walk.tail);
  if (!status)
    status = old_walk_node(&walk, &front.root, (OldSpan){0, 0}, buffer_slice(&walk.tail));
  old_replay_free(&walk.replay);
  buffer_free(&walk.tail, &store->host);
  buffer_free(&walk.chunk, &store->host);
  for (int depth = 0; depth <= OLD_DEEPEST; depth++) buffer_free(&walk.frames[depth], &store->host);
  return status;
}
