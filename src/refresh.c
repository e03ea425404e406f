/*
 * Catching up with storage. A connection finds its place, in the log or in the runs that the log
 * has become, and applies what came after. If it cannot, the cache is dropped: newer records alone
 * would not show a delete that has since been compacted away, nor a database restored from a copy.
 */
#include "apply.h"
#include "backup.h"
#include "catalog.h"
#include "dues.h"
#include "log.h"
#include "retention.h"
#include "rows.h"
#include "run.h"
#include "transaction.h"

typedef struct {
  TtlStore *store;
  bool following; /* rather than reading the tail afresh */
  int64_t first;  /* the row to start from, whose records are already accounted for */
  bool found;     /* that row */
  int64_t applied;
} LogScan;

static TtlStatus apply_frames(void *state, Reader reader) {
  LogScan *scan = state;
  TtlStore *store = scan->store;
  for (Frame frame; frame_next(&reader, &frame); scan->applied++) {
    Record record;
    /* Loading again is cheaper than giving every key a new version. */
    if (record_is_carry(frame.record)) return TTL_CORRUPT;
    if (!store->dues && !covers(&store->present, frame.bucket)) continue;
    TRY(frame_decode(store, &frame, &record));
    dues_note(store, &record, frame.bucket);
    if (!record_has_key(&record)) continue;
    TRY(apply_record(store, &record, key_hash(&store->cache.secret, &record.key), true));
  }
  return frames_ended(store, &reader);
}

static TtlStatus visit_log_row(void *state, const TtlRow *row) {
  LogScan *scan = state;
  TtlStore *store = scan->store;
  Position *position = &store->state.position, here = {row->id - ROW_LOG, row->sum};
  bool is_first = !scan->found;
  if (is_first && scan->first == position->row) {
    scan->found = here.row == position->row && here.sum == position->sum;
    return scan->found ? TTL_OK : store_damaged(store, "the log has moved on");
  }

  Reader reader = reader_of(row->body, row->size);
  uint64_t previous = get_fixed(&reader);
  bool reread = get_bounded(&reader, ROW_REREAD);
  Ledger ledger = ledger_get(&reader);
  bool chained = is_first ? here.row == scan->first
                          : here.row == position->row + 1 && previous == position->sum;
  if (reader.failed || !chained) return store_damaged(store, "the log has a gap");
  *position = here;
  store->state.ledger = ledger;
  scan->found = true;
  TRY(log_tag_position(store));
  if (is_first) return TTL_OK;

  store->stale |= reread;
  if (!scan->following || !store->stale) {
    store->tail.batch.weight += reader.at - row->body;
    TRY(batch_add_frames(store, &store->tail.batch, reader.at, (size_t)(reader.end - reader.at)));
  }
  return scan->following ? apply_frames(scan, reader) : TTL_OK;
}

static TtlStatus scan_log(LogScan *scan, int64_t first) {
  scan->first = first;
  TRY(rows_read(scan->store, ROW_LOG + first, INT64_MAX, visit_log_row, scan));
  return scan->found ? TTL_OK : store_damaged(scan->store, "the log is missing");
}

static TtlStatus follow_runs(LogScan *scan) {
  TtlStore *store = scan->store;
  Root root;
  store->stale = true;
  dues_forget(store);
  TRY(root_read(store, &root));
  TRY(runs_follow(store, &root, apply_frames, scan));
  return scan_log(scan, root.dealt);
}

/* Leaves the store detached if the cache cannot be brought up to date. Here TTL_CORRUPT need mean
 * no more than that: real damage shows again when storage is read afresh. */
static TtlStatus follow_log(TtlStore *store, int64_t *applied) {
  LogScan scan = {.store = store, .following = true};
  int64_t last_seen = store->state.position.row;
  if (store->stale) dues_forget(store);
  cache_pass_uses(&store->cache, store->state.ledger.seq);
  TtlStatus status = scan_log(&scan, last_seen);
  if (status == TTL_CORRUPT && !scan.found && store->present.count) status = follow_runs(&scan);
  /* New rows in the midst of our own writes are beyond what the undo log can take back. */
  bool interleaved = store->state.position.row != last_seen && transaction_has_written(store);
  if (status || interleaved) store_detach(store);
  *applied = scan.applied;
  return status == TTL_CORRUPT ? TTL_OK : status;
}

typedef struct {
  TtlStore *store;
  int64_t rows;
  Root root;
} FrontScan;

static TtlStatus visit_front_row(void *state, const TtlRow *row) {
  FrontScan *scan = state;
  if (row->id != scan->rows++) return store_damaged(scan->store, "the catalog is missing a row");
  if (row->id == ROW_CATALOG) return catalog_read(scan->store, row);
  return row->id == ROW_ROOT ? root_decode(scan->store, row, &scan->root)
                             : backups_read(scan->store, row);
}

/* Reads what a connection needs before it can load a key: catalog, root, backups and tail. */
static TtlStatus read_front(TtlStore *store) {
  dues_forget(store);
  store->backups.size = 0;
  store->state.catalog = catalog_new(&store->declared_options);
  store->state.ledger = ledger_new();
  store->state.position = (Position){0};

  FrontScan front = {.store = store};
  TRY(rows_read(store, ROW_CATALOG, ROW_DUES - 1, visit_front_row, &front));
  log_start_tail(store, front.root.runs);
  /* With no catalog there must be no rows at all, and the same visitor refuses any. */
  if (!front.rows) return rows_read(store, ROW_DUES, INT64_MAX, visit_front_row, &front);
  if (front.rows <= ROW_ROOT ||
      (int64_t)ttl_backup_count(store) != store->state.catalog.backup_count) {
    return store_damaged(store, "the catalog is missing a row");
  }
  TRY(scan_log(&(LogScan){.store = store}, front.root.dealt));
  store->attached = true;
  return TTL_OK;
}

static TtlStatus catch_up(TtlStore *store) {
  int64_t applied = 0;
  if (store->attached) TRY(follow_log(store, &applied));
  if (!store->attached) store_detach(store);
  if (store->stale) TRY(read_front(store));
  store->stale = false;
  store->tail.written = store->tail.batch.frames.size;
  if (store_is_limited(store)) TRY(cache_track_use(&store->cache));
  if (!applied) return TTL_OK;
  TRY(retention_prune(store, 2 * applied));
  cache_commit(&store->cache);
  return TTL_OK;
}

TtlStatus ttl_refresh(TtlStore *store) {
  if (store->state.broken) return TTL_BROKEN;
  TtlStatus status = catch_up(store);
  if (status) store_detach(store);
  return status;
}
