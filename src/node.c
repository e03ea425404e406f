#include "node.h"

#include "rows.h"

#define MAX_CHUNKS (INT64_C(1) << 28)
#define MAX_NODE_BYTES (15 * MAX_VARINT_BYTES)
#define MAX_SIZE (INT64_C(1) << 56) /* leaves room to scale a damaged one */
#define MAX_RUNS (INT64_C(1) << 43)
#define DIRECTORY LOGS /* a node's third kind of row */

static int64_t node_row(Span span, int lane, int64_t chunk) {
  int64_t depth = 4 - __builtin_ctz(span.count) / 4;
  return ROW_NODES + ((span.first * INT64_C(8) + depth) * 4 + lane) * MAX_CHUNKS + chunk;
}

Node node_new(void) {
  return (Node){.archive_due = NEVER};
}

static uint8_t *node_put(uint8_t *out, const Node *node) {
  *out++ = (uint8_t)node->is_branch;
  for (const Log *log = node->logs; log < node->logs + LOGS; log++) {
    out = put_varint(out, (uint64_t)log->chunks);
    if (!log->chunks) continue;
    out = put_varint(put_varint(out, (uint64_t)log->bytes), (uint64_t)log->weight);
    out = put_varint(put_varint(out, (uint64_t)log->base_bytes), (uint64_t)log->base_weight);
  }
  out = put_varint(out, (uint64_t)node->slices);
  if (node->slices) out = put_varint(out, (uint64_t)node->first_run);
  if (!node->logs[ARCHIVE].chunks) return out;
  return put_varint(put_signed(out, node->archive_due), (uint64_t)node->held_since);
}

static Node node_get(Reader *reader, Span span) {
  Node node = node_new();
  node.is_branch = get_bounded(reader, span.count > 1);
  for (Log *log = node.logs; log < node.logs + LOGS; log++) {
    log->chunks = get_bounded(reader, MAX_CHUNKS / 2);
    if (!log->chunks) continue;
    log->bytes = get_bounded(reader, MAX_SIZE);
    log->weight = get_bounded(reader, MAX_SIZE);
    log->base_bytes = get_bounded(reader, log->bytes);
    log->base_weight = get_bounded(reader, log->weight);
  }
  node.slices = get_bounded(reader, is_child_of_root(span) ? node.logs[RECENT].chunks : 0);
  if (node.slices) node.first_run = get_bounded(reader, MAX_RUNS);
  if (!node.logs[ARCHIVE].chunks) return node;
  node.archive_due = get_signed(reader);
  node.held_since = get_bounded(reader, INT64_MAX);
  return node;
}

TtlStatus root_decode(TtlStore *store, const TtlRow *row, Root *root) {
  Reader reader = reader_of(row->body, row->size);
  root->node = node_get(&reader, ALL_BUCKETS);
  root->runs = get_bounded(&reader, MAX_RUNS);
  root->first_run = get_bounded(&reader, root->runs);
  root->dealt = get_bounded(&reader, MAX_SEQ);
  return reader.failed || !root->dealt ? store_damaged(store, "the root is malformed") : TTL_OK;
}

typedef struct {
  TtlStore *store;
  Span span;
  void *result;
} NodeRead;

static TtlStatus visit_root(void *state, const TtlRow *row) {
  const NodeRead *read = state;
  return root_decode(read->store, row, read->result);
}

TtlStatus root_read(TtlStore *store, Root *root) {
  return rows_read_one(store, ROW_ROOT, visit_root, &(NodeRead){store, ALL_BUCKETS, root});
}

TtlStatus root_write(TtlStore *store, const Root *root) {
  uint8_t body[MAX_NODE_BYTES + 3 * MAX_VARINT_BYTES];
  uint8_t *out = put_varint(node_put(body, &root->node), (uint64_t)root->runs);
  out = put_varint(put_varint(out, (uint64_t)root->first_run), (uint64_t)root->dealt);
  return rows_put(store, ROW_ROOT, body, (size_t)(out - body), NULL);
}

static TtlStatus visit_directory(void *state, const TtlRow *row) {
  const NodeRead *read = state;
  Node *children = read->result;
  Reader reader = reader_of(row->body, row->size);
  for (uint32_t i = 0; i < CHILDREN; i++)
    children[i] = node_get(&reader, child_span(read->span, i));
  return reader.failed ? store_damaged(read->store, "a directory is malformed") : TTL_OK;
}

TtlStatus directory_read(TtlStore *store, Span span, Node children[CHILDREN]) {
  NodeRead read = {store, span, children};
  return rows_read_one(store, node_row(span, DIRECTORY, 0), visit_directory, &read);
}

TtlStatus directory_write(TtlStore *store, Span span, const Node children[CHILDREN]) {
  uint8_t body[CHILDREN * MAX_NODE_BYTES], *out = body;
  for (uint32_t i = 0; i < CHILDREN; i++) out = node_put(out, &children[i]);
  return rows_put(store, node_row(span, DIRECTORY, 0), body, (size_t)(out - body), NULL);
}

TtlStatus directory_erase(TtlStore *store, Span span) {
  return rows_erase(store, node_row(span, DIRECTORY, 0), node_row(span, DIRECTORY, 0));
}

static TtlStatus deal_from(TtlStore *store, const Dealer *dealer, Reader reader) {
  unsigned shift = dealer->by_child ? (unsigned)__builtin_ctz(dealer->span.count) - 4 : 16;
  for (Frame frame; frame_next(&reader, &frame);) {
    if (record_is_carry(frame.record)) {
      for (uint32_t i = 0; i < (dealer->by_child ? CHILDREN : 1); i++)
        TRY(batch_add_frame(store, &dealer->batches[i], &frame));
      continue;
    }
    if (!span_has(dealer->span, frame.bucket)) return store_damaged(store, "a record is misplaced");
    if (!span_has(dealer->wanted, frame.bucket)) continue;
    TRY(batch_add_frame(store, &dealer->batches[(frame.bucket >> shift) % CHILDREN], &frame));
  }
  return frames_ended(store, &reader);
}

TtlStatus deal_frames(TtlStore *store, const Dealer *dealer, const Batch *batch) {
  return deal_from(store, dealer, batch_reader(batch));
}

typedef struct {
  TtlStore *store;
  const Dealer *dealer;
  int64_t chunks, bytes;
} LogRead;

static TtlStatus visit_chunk(void *state, const TtlRow *row) {
  LogRead *read = state;
  read->chunks++;
  read->bytes += (int64_t)row->size;
  return deal_from(read->store, read->dealer, reader_of(row->body, row->size));
}

TtlStatus node_read_log(TtlStore *store, const Node *node, LogId id, const Dealer *dealer) {
  const Log *log = &node->logs[id];
  if (!log->chunks) return TTL_OK;
  LogRead read = {store, dealer, 0, 0};
  int64_t first = node_row(dealer->span, (int)id, 0);
  int64_t slices = id == RECENT ? node->slices : 0;
  if (log->chunks > slices)
    TRY(rows_read(store, first, first + log->chunks - slices - 1, visit_chunk, &read));
  for (int64_t run = 0; slices && run < MOST_RUNS_HELD && read.chunks < log->chunks; run++) {
    int64_t row = slice_row(node->first_run + run, dealer->span.first / dealer->span.count);
    TRY(rows_read(store, row, row, visit_chunk, &read));
  }
  bool whole = read.chunks == log->chunks && read.bytes == log->bytes;
  return whole ? TTL_OK : store_damaged(store, "a node has lost a chunk");
}

static void count_batch(Log *log, const Batch *batch) {
  log->bytes += (int64_t)batch->frames.size;
  log->weight += batch->weight;
}

TtlStatus node_append(TtlStore *store, Node *node, Span span, LogId id, const Batch *batch) {
  Log *log = &node->logs[id];
  Reader reader = batch_reader(batch);
  while (!reader_done(&reader)) {
    /* Cut a large batch between frames, so that no row nears the host's limit on length. */
    const uint8_t *start = reader.at;
    if (reader.end - start <= 4 * TTL_NODE_BYTES) reader.at = reader.end;
    for (Frame frame; reader.at - start < 4 * TTL_NODE_BYTES && frame_next(&reader, &frame);)
      continue;
    int64_t row = node_row(span, (int)id, log->chunks++);
    TRY(rows_put(store, row, start, (size_t)(reader.at - start), NULL));
  }
  count_batch(log, batch);
  return TTL_OK;
}

void node_add_slice(Node *node, int64_t run, const Batch *batch) {
  if (!batch->frames.size) return;
  Log *log = &node->logs[RECENT];
  if (!node->slices++) node->first_run = run;
  log->chunks++;
  count_batch(log, batch);
}

TtlStatus node_erase_log(TtlStore *store, Node *node, Span span, LogId id) {
  int64_t first = node_row(span, (int)id, 0), chunks = node->logs[id].chunks;
  node->logs[id] = (Log){0};
  if (id == RECENT) {
    chunks -= node->slices;
    node->slices = node->first_run = 0;
  }
  return rows_erase(store, first, first + chunks - 1);
}

void batches_free(TtlStore *store, Batch batches[CHILDREN]) {
  for (uint32_t i = 0; i < CHILDREN; i++) batch_free(store, &batches[i]);
}
