/* Calls on the host's rows, which add a checksum to each write and test it on each read. */
#include "lsm/rows.h"

typedef struct {
  Rows *rows;
  TtlRowVisitor *visit;
  void *state;
  bool skips_damage, found;
} CheckedRead;

static TtlStatus refuse_checksum(const Rows *rows) {
  return rows_damaged(rows, "a row does not match its checksum");
}

static TtlStatus visit_checked(void *state, const TtlRow *row) {
  CheckedRead *read = state;
  if (checksum(row->body, row->size, row->id) != row->sum)
    return read->skips_damage ? TTL_OK : refuse_checksum(read->rows);
  read->found = true;
  return read->visit(read->state, row);
}

static TtlStatus read_checked(CheckedRead *read, int64_t first, int64_t last) {
  const TtlRows *host = &read->rows->host_rows;
  TtlStatus status = host->read(host->context, first, last, visit_checked, read);
  return status == TTL_STOPPED ? TTL_OK : status;
}

TtlStatus rows_read(Rows *rows, int64_t first, int64_t last, TtlRowVisitor *visit, void *state) {
  return read_checked(&(CheckedRead){rows, visit, state, false, false}, first, last);
}

TtlStatus rows_read_sound(Rows *rows, int64_t first, int64_t last, TtlRowVisitor *visit,
                          void *state) {
  return read_checked(&(CheckedRead){rows, visit, state, true, false}, first, last);
}

TtlStatus rows_read_one(Rows *rows, int64_t id, TtlRowVisitor *visit, void *state) {
  CheckedRead read = {rows, visit, state, false, false};
  TRY(read_checked(&read, id, id));
  return read.found ? TTL_OK : rows_damaged(rows, "a row is missing");
}

static TtlStatus refuse_value(const Rows *rows) {
  return rows_damaged(rows, "a large value is missing or cut short");
}

TtlStatus rows_fetch(Rows *rows, int64_t id, uint8_t *body, size_t size) {
  uint64_t sum = 0;
  TtlStatus status = rows->host_rows.fetch(rows->host_rows.context, id, body, size, &sum);
  if (status == TTL_CORRUPT) return refuse_value(rows);
  TRY(status);
  return checksum(body, size, id) == sum ? TTL_OK : refuse_checksum(rows);
}

static TtlStatus note_row_size(void *size, const TtlRow *row) {
  *(size_t *)size = row->size;
  return TTL_OK;
}

TtlStatus rows_verify(Rows *rows, int64_t id, size_t size) {
  size_t found = SIZE_MAX;
  TRY(rows_read(rows, id, id, note_row_size, &found));
  return found == size ? TTL_OK : refuse_value(rows);
}

static TtlStatus count_row(void *count, const TtlRow *row) {
  (void)row;
  ++*(int64_t *)count;
  return TTL_OK;
}

TtlStatus rows_count(Rows *rows, int64_t first, int64_t last, int64_t *count) {
  *count = 0;
  return rows_read(rows, first, last, count_row, count);
}

static TtlStatus write_row(Rows *rows, int64_t id, Slice body, bool appends, uint64_t *sum) {
  TtlRow row = {id, checksum(body.bytes, body.size, id), body.bytes, body.size, appends};
  TtlStatus status = rows->host_rows.put(rows->host_rows.context, &row);
  rows->writes += status != TTL_STORAGE;
  if (status) return TTL_STORAGE;
  if (sum) *sum = row.sum;
  return TTL_OK;
}

TtlStatus rows_put(Rows *rows, int64_t id, Slice body, uint64_t *sum) {
  return write_row(rows, id, body, false, sum);
}

TtlStatus rows_append(Rows *rows, int64_t id, Slice body, uint64_t *sum) {
  return write_row(rows, id, body, true, sum);
}

TtlStatus rows_erase(Rows *rows, int64_t first, int64_t last) {
  if (first > last) return TTL_OK;
  rows->writes++; /* first, as a failure may leave some of them erased */
  return rows->host_rows.erase(rows->host_rows.context, first, last);
}
