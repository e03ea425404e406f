#include "run.h"

#include "rows.h"

#define RUNS_FOR_FOLLOWERS 8

static TtlStatus erase_oldest_run(TtlStore *store, Root *root) {
  if (root->runs - root->first_run < RUNS_FOR_FOLLOWERS) return TTL_OK;
  if (root->node.is_branch) {
    Node children[CHILDREN];
    TRY(directory_read(store, ALL_BUCKETS, children));
    for (const Node *child = children; child < children + CHILDREN; child++) {
      if (child->slices && child->first_run == root->first_run) return TTL_OK;
    }
  }
  /* Never more than one, so that the new run takes over all the pages that are freed. */
  return rows_erase(store, ROW_RUNS, label_row(++root->first_run) - 1);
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

static TtlStatus write_run(TtlStore *store, int64_t run, const Batch slices[CHILDREN]) {
  uint8_t label[16];
  put_fixed(put_fixed(label, store->tail.follows), bytes_in(slices));
  TRY(rows_put(store, label_row(run), label, sizeof label, NULL));
  for (uint32_t i = 0; i < CHILDREN; i++) {
    const Buffer *frames = &slices[i].frames;
    if (frames->size) TRY(rows_put(store, slice_row(run, i), frames->data, frames->size, NULL));
  }
  return TTL_OK;
}

TtlStatus run_add(TtlStore *store, Root *root) {
  TRY(erase_oldest_run(store, root));
  Batch slices[CHILDREN] = {0};
  TtlStatus status = slice_tail(store, slices);
  if (!status) status = write_run(store, root->runs++, slices);
  batches_free(store, slices);
  return status;
}

TtlStatus runs_erase(TtlStore *store, Root *root) {
  root->first_run = root->runs;
  return rows_erase(store, ROW_RUNS, ROW_VALUES - 1);
}

typedef struct {
  TtlStore *store;
  int64_t run;
  Batch known[CHILDREN]; /* how each slice must begin */
  bool has_label;
  uint64_t bytes_left;
  FramesVisitor *visit;
  void *state;
} RunScan;

static TtlStatus lose_track(const RunScan *scan) {
  return store_damaged(scan->store, "the runs do not follow the tail");
}

static TtlStatus visit_run_row(void *state, const TtlRow *row) {
  RunScan *scan = state;
  Reader reader = reader_of(row->body, row->size);
  if (row->id == label_row(scan->run)) {
    const Tail *tail = &scan->store->tail;
    scan->has_label = get_fixed(&reader) == tail->follows || scan->run != tail->run;
    scan->bytes_left = get_fixed(&reader);
    return TTL_OK;
  }
  Buffer *known = &scan->known[row->id - slice_row(scan->run, 0)].frames;
  const uint8_t *start = get_bytes(&reader, known->size);
  if (!scan->has_label || !start || (known->size && memcmp(start, known->data, known->size) != 0))
    return lose_track(scan);
  known->size = 0;
  scan->bytes_left -= row->size;
  return scan->visit(scan->state, reader);
}

static TtlStatus scan_runs(RunScan *scan, int64_t end) {
  if (scan->run >= end) return lose_track(scan);
  TRY(slice_tail(scan->store, scan->known));
  for (; scan->run < end; scan->run++) {
    scan->has_label = false;
    TRY(rows_read(scan->store, label_row(scan->run), slice_row(scan->run, CHILDREN - 1),
                  visit_run_row, scan));
    if (!scan->has_label || scan->bytes_left || bytes_in(scan->known)) return lose_track(scan);
  }
  return TTL_OK;
}

TtlStatus runs_follow(TtlStore *store, const Root *root, FramesVisitor *visit, void *state) {
  RunScan scan = {.store = store, .run = store->tail.run, .visit = visit, .state = state};
  TtlStatus status = scan_runs(&scan, root->runs);
  batches_free(store, scan.known);
  return status;
}
