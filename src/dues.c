#include "dues.h"

#include "rows.h"

/* They are stored as runs: a count of cells, and how their due differs from the one before. */
static TtlStatus decode_dues(void *state, const TtlRow *row) {
  TtlStore *store = state;
  Reader reader = reader_of(row->body, row->size);
  int64_t due = NEVER;
  for (uint32_t cell = 0; cell < CELLS && !reader_done(&reader) && !reader.failed;) {
    int64_t run = get_bounded(&reader, CELLS - cell);
    due = wrapping_add(due, get_signed(&reader));
    for (; run; run--) store->dues[cell++] = due;
  }
  return reader.failed ? store_damaged(store, "the table of deadlines is malformed") : TTL_OK;
}

static TtlStatus note_tail(TtlStore *store) {
  Reader reader = batch_reader(&store->tail.batch);
  for (Frame frame; frame_next(&reader, &frame);) {
    Record record;
    TRY(frame_decode(store, &frame, &record));
    dues_note(store, &record, frame.bucket);
  }
  return TTL_OK;
}

TtlStatus dues_load(TtlStore *store) {
  if (store->dues) return TTL_OK;
  store->dues = store->host.resize(NULL, CELLS * sizeof *store->dues);
  if (!store->dues) return TTL_NO_MEMORY;
  for (uint32_t cell = 0; cell < CELLS; cell++) store->dues[cell] = NEVER;
  store->dues_changed = false;
  TtlStatus status = rows_read_one(store, ROW_DUES, decode_dues, store);
  if (!status) status = note_tail(store);
  if (status) dues_forget(store);
  return status;
}

void dues_note(TtlStore *store, const Record *record, uint32_t bucket) {
  if (!store->dues) return;
  uint32_t cell = bucket / CELL_BUCKETS;
  if (record->kind == KIND_DUE) {
    for (int64_t run = record->ttl; run && cell < CELLS; run--) store->dues[cell++] = record->last;
    store->dues_changed = true;
  } else if (record->kind == KIND_CARRY) {
    for (cell = 0; cell < CELLS; cell++)
      store->dues[cell] = due_after_carry(store->dues[cell], record);
    store->dues_changed = true;
  } else if (record_is_head(record) && record->last < store->dues[cell]) {
    store->dues[cell] = record->last;
    store->dues_changed = true;
  }
}

TtlStatus dues_save(TtlStore *store) {
  TRY(dues_load(store));
  if (!store->dues_changed) return TTL_OK;
  uint8_t *body = store->host.resize(NULL, CELLS * (2 + MAX_VARINT_BYTES)), *out = body;
  if (!body) return TTL_NO_MEMORY;
  const int64_t *dues = store->dues;
  for (uint32_t first = 0, end = 1; first < CELLS; first = end++) {
    while (end < CELLS && dues[end] == dues[first]) end++;
    out = put_varint(out, end - first);
    out = put_signed(out, wrapping_sub(dues[first], first ? dues[first - 1] : NEVER));
  }
  TtlStatus status = rows_put(store, ROW_DUES, body, (size_t)(out - body), NULL);
  store->host.release(body);
  store->dues_changed = status != TTL_OK;
  return status;
}

void dues_forget(TtlStore *store) {
  store->host.release(store->dues);
  store->dues = NULL;
}

uint32_t dues_earliest(const TtlStore *store) {
  uint32_t earliest = 0;
  int64_t least = NEVER;
  for (uint32_t cell = 0; cell < CELLS; cell++) {
    if (store->dues[cell] >= least) continue;
    least = store->dues[cell];
    earliest = cell;
  }
  return earliest;
}
