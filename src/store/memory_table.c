/* The methods of table.h for a store in memory, on top of memory/records.h. */
#include "store/memory_table.h"

#include "memory/records.h"

/* Writes remove expired keys as they go, so a count usually finds the rest on a few pages of the
 * heap. Beyond this many pages it builds the index of deadlines instead. */
#define PAGES_WORTH_WALKING 64
#define PREFETCH_DISTANCE 6

typedef struct {
  Table base;
  Records records;
} MemoryTable;

static Records *records_of(const Table *table) {
  return &((MemoryTable *)table)->records;
}

static void memory_read(const Table *table, Handle handle, Found *found) {
  found->handle = handle;
  found->exists = handle;
  if (handle) slab_read(&records_of(table)->slab, handle, &found->record);
}

static TtlStatus memory_find(Table *table, const TtlValue *key, Kind kind, bool is_read,
                             Found *found) {
  (void)is_read;
  found->handle = records_find(records_of(table), key, kind, &found->record);
  found->exists = found->handle;
  return TTL_OK;
}

static TtlStatus memory_find_nearest(Table *table, Kind kind, const Place *place, Found *before,
                                     Found *after) {
  TRY(index_find_nearest(&records_of(table)->indexes, kind, place, before ? &before->handle : NULL,
                         after ? &after->handle : NULL));
  if (before) memory_read(table, before->handle, before);
  if (after) memory_read(table, after->handle, after);
  return TTL_OK;
}

/* An outdated record joins the heap like any other, as one visit to it costs little. */
static TtlStatus memory_replace(Table *table, const Found *old, const Record *record,
                                bool is_outdated) {
  (void)is_outdated;
  if (old) TRY(records_remove(records_of(table), old->handle, &old->record));
  return record ? records_add(records_of(table), record) : TTL_OK;
}

static void memory_note_read(Table *table, const Found *found) {
  records_use(records_of(table), found->handle);
}

static TtlStatus memory_touch(Table *table, const Found *found) {
  memory_note_read(table, found);
  return TTL_OK;
}

static TtlStatus memory_track_use(Table *table) {
  return records_track_use(records_of(table));
}

/* ---- Visiting ---- */

static Handle first_in_queue(Slab *slab, Queue queue, int64_t time) {
  switch (queue) {
  case QUEUE_EXPIRED_KEYS: return slab_first_due(slab, POOL_CURRENT, time);
  case QUEUE_EXPIRED_CLAIMS: return slab_first_due(slab, POOL_CLAIMS, time);
  case QUEUE_LEAST_USED: return slab_least_used(slab);
  /* One heap serves for both outdated queues. */
  case QUEUE_OUTDATED_VERSIONS: return slab_first_due(slab, POOL_PAST, max64(time, INT64_MIN + 1));
  default: return 0;
  }
}

static TtlStatus memory_visit_queue(Table *table, Queue queue, int64_t time, int64_t budget,
                                    Visitor *visit, void *state) {
  Slab *slab = &records_of(table)->slab;
  for (Handle handle; budget-- > 0 && (handle = first_in_queue(slab, queue, time));) {
    Found found;
    uint64_t changes = table->changes;
    memory_read(table, handle, &found);
    TtlStatus status = visit(state, &found);
    if (status) return status == TTL_STOPPED ? TTL_OK : status;
    if (queue == QUEUE_OUTDATED_VERSIONS && changes == table->changes)
      slab_activate(slab, handle, NEVER);
  }
  return TTL_OK;
}

static void memory_recall(Table *table) {
  Slab *slab = &records_of(table)->slab;
  for (Handle handle = 0; (handle = slab_next(slab, IN_PAST, handle));) {
    if (slab_due(slab, handle) != NEVER) continue;
    Record record;
    slab_read(slab, handle, &record);
    slab_activate(slab, handle, record_due(&record));
  }
}

static TtlStatus memory_visit_all(Table *table, Group group, Visitor *visit, void *state) {
  static const unsigned pools[] = {
      [ALL_CURRENT] = IN_CURRENT, [ALL_CLAIMS] = IN_CLAIMS, [ALL_PAST] = IN_PAST};
  for (Handle at = 0; (at = slab_next(&records_of(table)->slab, pools[group], at));) {
    Found found;
    memory_read(table, at, &found);
    TtlStatus status = visit(state, &found);
    if (status) return status == TTL_STOPPED ? TTL_OK : status;
  }
  return TTL_OK;
}

/* ---- Counting ---- */

static TtlStatus memory_count_expired(Table *table, int64_t time, int64_t *count) {
  Records *records = records_of(table);
  if (!index_is_built(&records->indexes, CURRENT_BY_DEADLINE) &&
      slab_count_due(&records->slab, POOL_CURRENT, time, PAGES_WORTH_WALKING, count)) {
    return TTL_OK;
  }
  return index_count_through(&records->indexes, CURRENT_BY_DEADLINE, time, count);
}

static TtlStatus memory_count_absent(Table *table, int64_t time, int64_t *count) {
  Indexes *indexes = &records_of(table)->indexes;
  const Counts *counts = &table->state->header.counts;
  int64_t started, ended;
  TRY(index_count_through(indexes, INDEX_STARTS, time, &started));
  TRY(index_count_through(indexes, PAST_BY_UNTIL, time, &ended));
  *count = counts->keys + counts->superseded - started + ended;
  return TTL_OK;
}

/* ---- Cursors ---- */

typedef struct {
  TableCursor base;
  Seek seek; /* from where it would have to start again */
  Place place;
  Buffer place_bytes;
  bool is_placed;
  uint64_t changes; /* of the records, when it was */
  size_t passed;    /* the rank of the gap that it stands in */
} MemoryCursor;

static TableCursor *memory_open_cursor(Table *table) {
  MemoryCursor *cursor = allocate_zeroed(records_of(table)->slab.host, sizeof *cursor);
  if (cursor) cursor->base.table = table;
  return (TableCursor *)cursor;
}

static void memory_close_cursor(TableCursor *cursor) {
  const TtlHost *host = records_of(cursor->table)->slab.host;
  buffer_free(&((MemoryCursor *)cursor)->place_bytes, host);
  host->release(cursor);
}

static TtlStatus keep_place(MemoryCursor *cursor, const Place *place) {
  cursor->place = *place;
  cursor->seek.from = &cursor->place;
  if (order_is_by_time(cursor->seek.order)) return TTL_OK;
  TtlValue *values[] = {&cursor->place.key, &cursor->place.group};
  return values_copy(&cursor->place_bytes, records_of(cursor->base.table)->slab.host, values, 2);
}

static TtlStatus memory_seek(TableCursor *base, const Seek *seek) {
  MemoryCursor *cursor = (MemoryCursor *)base;
  cursor->seek = *seek;
  cursor->is_placed = false;
  return seek->from ? keep_place(cursor, seek->from) : TTL_OK;
}

static void place_memory_cursor(MemoryCursor *cursor, const Tree *tree) {
  const Records *records = records_of(cursor->base.table);
  const Seek *seek = &cursor->seek;
  cursor->passed = seek->descending ? tree->size : 0;
  if (seek->from) {
    cursor->passed =
        index_rank(&records->indexes, seek->order, seek->from, seek->exclusive != seek->descending);
  }
  cursor->is_placed = true;
  cursor->changes = records->changes;
  for (size_t i = 0; i < PREFETCH_DISTANCE; i++) {
    size_t rank = seek->descending ? cursor->passed - 1 - i : cursor->passed + i;
    if (rank < tree->size) slab_prefetch(&records->slab, tree_at(tree, rank, NULL)->handle);
  }
}

static TtlStatus memory_next(TableCursor *base, Found *found) {
  MemoryCursor *cursor = (MemoryCursor *)base;
  Records *records = records_of(base->table);
  const Tree *tree;
  TRY(index_get(&records->indexes, (int)cursor->seek.order, &tree));
  if (!cursor->is_placed || cursor->changes != records->changes) place_memory_cursor(cursor, tree);
  found->exists = cursor->seek.descending ? cursor->passed > 0 : cursor->passed < tree->size;
  if (!found->exists) return TTL_OK;
  size_t run;
  const Item *item =
      tree_at(tree, cursor->seek.descending ? --cursor->passed : cursor->passed++, &run);
  if (run > PREFETCH_DISTANCE) slab_prefetch(&records->slab, item[PREFETCH_DISTANCE].handle);
  memory_read(base->table, item->handle, found);
  Place place = place_of(cursor->seek.order, &found->record);
  cursor->seek.exclusive = true;
  return keep_place(cursor, &place);
}

/* ---- The table itself ---- */

static size_t memory_table_memory(const Table *table) {
  return sizeof(MemoryTable) + records_memory(records_of(table));
}

Table *memory_table_open(const TtlHost *host, State *state) {
  static const TableMethods methods = {.find = memory_find,
                                       .find_nearest = memory_find_nearest,
                                       .replace = memory_replace,
                                       .touch = memory_touch,
                                       .note_read = memory_note_read,
                                       .track_use = memory_track_use,
                                       .visit_queue = memory_visit_queue,
                                       .recall = memory_recall,
                                       .visit_all = memory_visit_all,
                                       .count_expired = memory_count_expired,
                                       .count_absent = memory_count_absent,
                                       .open_cursor = memory_open_cursor,
                                       .seek = memory_seek,
                                       .next = memory_next,
                                       .close_cursor = memory_close_cursor,
                                       .memory = memory_table_memory};
  MemoryTable *table = allocate_zeroed(host, sizeof *table);
  if (!table) return NULL;
  table->base = (Table){&methods, state, 0};
  records_init(&table->records, host);
  table->records.slab.tracks_use = options_limit_size(&state->catalog.options);
  return &table->base;
}

void memory_table_clear(Table *table) {
  records_clear(records_of(table));
  table->changes++;
}

void memory_table_close(Table *table) {
  if (!table) return;
  memory_table_clear(table);
  records_of(table)->slab.host->release(table);
}

bool memory_table_is_sound(const Table *table) {
  return records_are_sound(records_of(table));
}

size_t memory_table_undo_point(const Table *table) {
  return records_of(table)->undo.size;
}

void memory_table_undo(Table *table, size_t point) {
  records_undo(records_of(table), point);
  table->changes++;
}

/* Returning memory moves records. */
void memory_table_commit(Table *table) {
  uint64_t changes = records_of(table)->changes;
  records_commit(records_of(table));
  table->changes += changes != records_of(table)->changes;
}

void memory_table_tidy(Table *table, size_t point) {
  records_tidy(records_of(table), point);
}
