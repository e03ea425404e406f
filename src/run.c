#include "run.h"

#include "rows.h"

#define RUNS_FOR_FOLLOWERS 8
#define MOST_SPARE_RUNS 8

static TtlStatus erase_old_runs(TtlStore *store, Root *root) {
  int64_t needed = root->runs + 1 - RUNS_FOR_FOLLOWERS;
  Node children[CHILDREN];
  if (root->node.is_branch) TRY(directory_read(store, ALL_BUCKETS, children));
  for (uint32_t i = 0; root->node.is_branch && i < CHILDREN; i++) {
    if (children[i].slices) needed = earlier(needed, children[i].first_run);
  }
  if (needed <= root->first_run) return TTL_OK;
  /* One at a time while few are spare, so that the new run takes over the pages that are freed. */
  root->first_run = later(root->first_run + 1, needed - MOST_SPARE_RUNS);
  return rows_erase(store, ROW_RUNS, label_row(root->first_run) - 1);
}

static TtlStatus slice_tail(TtlStore *store, Batch slices[CHILDREN]) {
  Dealer dealer = dealer_to_children(ALL_BUCKETS, slices);
  return deal_frames(store, &dealer, &store->tail.batch);
}

static size_t bytes_in(const Batch slices[CHILDREN]) {
  size_t bytes = 0;
  for (uint32_t i = 0; i < CHILDREN; i++) bytes += slices[i].frames.size;
  return bytes;
}

static TtlStatus write_label(TtlStore *store, int64_t run, size_t slice_bytes) {
  Tail *tail = &store->tail;
  TRY(buffer_reserve(&tail->row, &store->host, 2 * MAX_VARINT_BYTES + tail->tags.size));
  int64_t first_row = store->state.position.row + 1 - (int64_t)(tail->tags.size / TAG_BYTES);
  uint8_t *out = put_varint(put_varint(tail->row.data, slice_bytes), (uint64_t)first_row);
  memcpy(out, tail->tags.data, tail->tags.size);
  size_t size = (size_t)(out - tail->row.data) + tail->tags.size;
  return rows_put(store, label_row(run), tail->row.data, size, NULL);
}

static TtlStatus write_run(TtlStore *store, int64_t run, const Batch slices[CHILDREN]) {
  TRY(write_label(store, run, bytes_in(slices)));
  for (uint32_t i = 0; i < CHILDREN; i++) {
    const Buffer *frames = &slices[i].frames;
    if (frames->size) TRY(rows_put(store, slice_row(run, i), frames->data, frames->size, NULL));
  }
  return TTL_OK;
}

TtlStatus run_add(TtlStore *store, Root *root) {
  TRY(erase_old_runs(store, root));
  Batch slices[CHILDREN] = {0};
  TtlStatus status = slice_tail(store, slices);
  if (!status) status = write_run(store, root->runs++, slices);
  batches_free(store, slices);
  return status;
}

TtlStatus runs_erase(TtlStore *store, Root *root) {
  root->first_run = ++root->runs;
  return rows_erase(store, ROW_RUNS, ROW_VALUES - 1);
}

typedef struct {
  TtlStore *store;
  int64_t run;
  Batch known[CHILDREN]; /* the start of each slice, which the cache has */
  bool has_label;
  uint64_t bytes_left;
  FramesVisitor *visit;
  void *state;
} RunScan;

static TtlStatus lose_track(const RunScan *scan) {
  return store_damaged(scan->store, "the runs do not follow the tail");
}

/* Whether the tail that became this run had the row that the store saw last. Its sum stands for all
 * the rows before it too. */
static bool has_position(Reader label, const Position *position) {
  uint8_t sum[8];
  put_fixed(sum, position->sum);
  int64_t first_row = get_bounded(&label, position->row);
  get_bytes(&label, (uint64_t)(position->row - first_row) * TAG_BYTES);
  const uint8_t *tag = get_bytes(&label, TAG_BYTES);
  return !label.failed && memcmp(tag, sum, TAG_BYTES) == 0;
}

static TtlStatus visit_run_row(void *state, const TtlRow *row) {
  RunScan *scan = state;
  const TtlStore *store = scan->store;
  Reader reader = reader_of(row->body, row->size);
  if (row->id == label_row(scan->run)) {
    scan->bytes_left = get_varint(&reader);
    scan->has_label = scan->run != store->tail.run || has_position(reader, &store->state.position);
    return TTL_OK;
  }
  Buffer *known = &scan->known[row->id - slice_row(scan->run, 0)].frames;
  if (!scan->has_label || !get_bytes(&reader, known->size)) return lose_track(scan);
  known->size = 0;
  scan->bytes_left -= row->size;
  return scan->visit(scan->state, reader);
}

static TtlStatus scan_runs(RunScan *scan, int64_t end) {
  if (scan->run == NO_RUN || scan->run >= end) return lose_track(scan);
  TRY(slice_tail(scan->store, scan->known));
  for (; scan->run < end; scan->run++) {
    scan->has_label = false;
    TRY(rows_read(scan->store, label_row(scan->run), slice_row(scan->run, CHILDREN - 1),
                  visit_run_row, scan));
    if (!scan->has_label || scan->bytes_left) return lose_track(scan);
  }
  return TTL_OK;
}

TtlStatus runs_follow(TtlStore *store, const Root *root, FramesVisitor *visit, void *state) {
  RunScan scan = {.store = store, .run = store->tail.run, .visit = visit, .state = state};
  TtlStatus status = scan_runs(&scan, root->runs);
  batches_free(store, scan.known);
  return status;
}
