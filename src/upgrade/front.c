#include "upgrade/front.h"

#include "store/upgrade.h"

#define OLD_MAX_RUNS (INT64_C(1) << 43)

enum { OLD_WALL_CLOCK = 1, OLD_APPLY_LATE = 2, OLD_DECLARED = 4 };
enum {
  OLD_HAS_CLOCK = 1,
  OLD_HAS_TOTALS = 8,
  OLD_HAS_CLAIMS = 16,
  OLD_HAS_DUE = 32,
  OLD_HAS_UNMARKED = 64
};

typedef struct {
  TtlStore *store;
  OldFront *front;
  Buffer *tail;
  int64_t first_log_row, next_log_row;
} OldFrontRead;

/* Passes over numbers that format 2 has no use for. */
static void old_skip(Reader *reader, int varints) {
  while (varints--) get_varint(reader);
}

static TtlStatus old_visit_catalog(void *state, const TtlRow *row) {
  const OldFrontRead *read = state;
  OldFront *front = read->front;
  Reader reader = reader_of(row->body, row->size);
  uint64_t format = get_varint(&reader);
  int64_t flags = get_bounded(&reader, 7);
  TtlOptions options = {.wall_clock = flags & OLD_WALL_CLOCK,
                        .apply_late = flags & OLD_APPLY_LATE,
                        .declared = flags & OLD_DECLARED};
  options.history = get_signed(&reader);
  options.max_keys = get_bounded(&reader, INT64_MAX);
  options.max_bytes = get_bounded(&reader, INT64_MAX);
  options.jitter = get_bounded(&reader, TTL_JITTER_WHOLE);
  options.history_chosen = options.history != ttl_default_history(&options);
  front->catalog = catalog_new(&options);
  front->catalog.floor = get_signed(&reader);
  front->offset = get_bounded(&reader, INT64_MAX);
  front->catalog.last_restore = get_signed(&reader);
  front->catalog.backup_count = get_bounded(&reader, MAX_SEQ);
  old_skip(&reader, 1);
  const uint8_t *secret = get_bytes(&reader, sizeof front->secret);
  if (reader.failed || !secret || format != 1 || options.history < TTL_HISTORY_ALL ||
      ttl_validate_options(&options)) {
    return store_damaged(read->store, "the catalog is malformed");
  }
  memcpy(&front->secret, secret, sizeof front->secret);
  return TTL_OK;
}

static OldLog old_log_get(Reader *reader) {
  OldLog log = {.chunks = get_bounded(reader, OLD_MAX_CHUNKS / 2)};
  if (!log.chunks) return log;
  log.bytes = get_bounded(reader, INT64_MAX);
  old_skip(reader, 3);
  return log;
}

OldNode old_node_get(Reader *reader) {
  OldNode node = {.is_branch = get_bounded(reader, 1)};
  node.recent = old_log_get(reader);
  node.archive = old_log_get(reader);
  node.slices = get_bounded(reader, node.recent.chunks);
  if (node.slices) node.first_run = get_bounded(reader, OLD_MAX_RUNS);
  if (node.archive.chunks) old_skip(reader, 2);
  return node;
}

static TtlStatus old_visit_root(void *state, const TtlRow *row) {
  OldFrontRead *read = state;
  Reader reader = reader_of(row->body, row->size);
  read->front->root = old_node_get(&reader);
  old_skip(&reader, 2);
  read->first_log_row = read->next_log_row = OLD_ROW_LOG + get_bounded(&reader, MAX_SEQ);
  return reader.failed ? store_damaged(read->store, "the root is malformed") : TTL_OK;
}

static void old_ledger_get(Reader *reader, OldFront *front) {
  int64_t flags = get_bounded(reader, 127);
  front->has_clock = flags & OLD_HAS_CLOCK;
  front->clock = get_signed(reader);
  front->seq = get_bounded(reader, MAX_SEQ / 2);
  if (flags & OLD_HAS_TOTALS) old_skip(reader, 2);
  if (flags & OLD_HAS_CLAIMS) old_skip(reader, 1);
  if (flags & OLD_HAS_DUE) old_skip(reader, 1);
  front->unmarked =
      flags & OLD_HAS_UNMARKED ? wrapping_add(front->clock, get_signed(reader)) : INT64_MIN;
}

static TtlStatus old_visit_log_row(void *state, const TtlRow *row) {
  OldFrontRead *read = state;
  Reader reader = reader_of(row->body, row->size);
  bool is_first = row->id == read->first_log_row;
  bool follows = get_fixed(&reader) == read->front->last_sum || is_first;
  old_skip(&reader, 1);
  old_ledger_get(&reader, read->front);
  if (reader.failed || !follows || row->id != read->next_log_row++)
    return store_damaged(read->store, "the log has a gap");
  read->front->last_sum = row->sum;
  /* The first row's frames are already in the trie. */
  if (is_first || !read->tail) return TTL_OK;
  return buffer_append(read->tail, &read->store->host, reader.at, (size_t)(reader.end - reader.at));
}

TtlStatus old_front_read(TtlStore *store, OldFront *front, Buffer *tail) {
  *front = (OldFront){0};
  OldFrontRead read = {.store = store, .front = front, .tail = tail};
  TRY(rows_read_one(&store->rows, ROW_CATALOG, old_visit_catalog, &read));
  TRY(rows_read_one(&store->rows, OLD_ROW_ROOT, old_visit_root, &read));
  TRY(rows_read(&store->rows, read.first_log_row, OLD_ROW_LOG_END - 1, old_visit_log_row, &read));
  return read.next_log_row > read.first_log_row ? TTL_OK
                                                : store_damaged(store, "the log is missing");
}

typedef struct {
  TtlStore *store;
  const OldFront *front;
  Backup previous;
} OldBackupsRead;

static TtlStatus old_visit_backups(void *state, const TtlRow *row) {
  OldBackupsRead *read = state;
  const OldFront *front = read->front;
  for (Reader reader = reader_of(row->body, row->size); !reader_done(&reader);) {
    Backup backup = {.time = old_system_time(front, (int64_t)get_fixed(&reader))};
    backup.seq = (int64_t)get_fixed(&reader);
    backup.alias = (int64_t)get_fixed(&reader);
    if (reader.failed || backup.time < read->previous.time || backup.seq <= read->previous.seq ||
        backup.seq > front->seq) {
      return store_damaged(read->store, "the list of backups is malformed");
    }
    TRY(buffer_append(&read->store->backups, &read->store->host, &backup, sizeof backup));
    read->previous = backup;
  }
  return TTL_OK;
}

TtlStatus upgrade_read_front(TtlStore *store, uint64_t *fingerprint) {
  OldFront front;
  TRY(old_front_read(store, &front, NULL));
  OldBackupsRead read = {store, &front, .previous.time = INT64_MIN};
  TRY(rows_read(&store->rows, OLD_ROW_BACKUPS, OLD_ROW_DUES - 1, old_visit_backups, &read));
  if ((int64_t)(store->backups.size / sizeof(Backup)) != front.catalog.backup_count)
    return store_damaged(store, "the catalog is missing a row");

  Catalog *catalog = &store->state.catalog;
  *catalog = front.catalog;
  catalog->floor = old_system_time(&front, catalog->floor);
  catalog->last_restore = old_system_time(&front, catalog->last_restore);

  Header *header = &store->state.header;
  header->has_clock = front.has_clock;
  header->clock = old_system_time(&front, front.clock);
  header->seq = front.seq;
  /* Format 1 had no late writes on the wall clock, so it did not note what would bar one there. */
  bool unnoted = catalog->options.wall_clock && catalog->options.history != TTL_HISTORY_NONE;
  header->unmarked = unnoted ? header->clock : front.unmarked;
  *fingerprint = front.last_sum;
  return TTL_OK;
}

TtlStatus upgrade_erase_rows(TtlStore *store) {
  TRY(rows_erase(&store->rows, OLD_ROW_ROOT, ROW_VALUES - 1));
  return rows_erase(&store->rows, OLD_ROW_LOG, OLD_ROW_LOG_END - 1);
}
