#include "rows.h"

typedef struct {
  TtlStore *store;
  TtlRowVisitor *visit;
  void *state;
  bool found;
} CheckedRead;

static TtlStatus visit_checked(void *state, const TtlRow *row) {
  CheckedRead *read = state;
  if (checksum(row->body, row->size, row->id) != row->sum) {
    return store_damaged(read->store, "a row does not match its checksum");
  }
  read->found = true;
  return read->visit(read->state, row);
}

TtlStatus rows_read(TtlStore *store, int64_t first, int64_t last, TtlRowVisitor *visit,
                    void *state) {
  CheckedRead read = {store, visit, state, false};
  return store->rows.read(store->rows.context, first, last, visit_checked, &read);
}

TtlStatus rows_read_one(TtlStore *store, int64_t id, TtlRowVisitor *visit, void *state) {
  CheckedRead read = {store, visit, state, false};
  TRY(store->rows.read(store->rows.context, id, id, visit_checked, &read));
  return read.found ? TTL_OK : store_damaged(store, "a row is missing");
}

TtlStatus rows_put(TtlStore *store, int64_t id, const uint8_t *body, size_t size, uint64_t *sum) {
  TtlRow row = {id, checksum(body, size, id), body, size, id > ROW_LOG + 1};
  TtlStatus status = store->rows.put(store->rows.context, &row);
  store->rows_changed += status != TTL_STORAGE;
  if (status) return TTL_STORAGE;
  if (sum) *sum = row.sum;
  return TTL_OK;
}

TtlStatus rows_erase(TtlStore *store, int64_t first, int64_t last) {
  if (first > last) return TTL_OK;
  store->rows_changed++; /* first, as a failure may leave some of them erased */
  return store->rows.erase(store->rows.context, first, last);
}

TtlStatus rows_erase_value(TtlStore *store, const Record *record) {
  return record->external ? rows_erase(store, value_row(record), value_row(record)) : TTL_OK;
}

typedef struct {
  TtlStore *store;
  TtlResult *result;
} ValueRead;

static TtlStatus copy_value_row(void *state, const TtlRow *row) {
  const ValueRead *read = state;
  TtlResult *result = read->result;
  if (!row->size || row->size != result->value.size) {
    return store_damaged(read->store, "a large value has the wrong length");
  }
  result->owned = read->store->host.resize(NULL, row->size);
  if (!result->owned) return TTL_NO_MEMORY;
  result->value.bytes = memcpy(result->owned, row->body, row->size);
  return TTL_OK;
}

TtlStatus rows_fetch_value(TtlStore *store, const Record *record, TtlResult *result) {
  *result = (TtlResult){.value = record->value};
  if (!record->external) return TTL_OK;
  ValueRead read = {store, result};
  TtlStatus status = rows_read_one(store, value_row(record), copy_value_row, &read);
  if (status) {
    store->host.release(result->owned);
    *result = (TtlResult){0};
  }
  return status;
}
