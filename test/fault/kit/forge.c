#include "forge.h"

#include "rows.h"

#define MOST_FORGED_BYTES 64

sqlite3 *open_sample_store(const char *options) {
  seed_sqlite(1);
  sqlite3 *db = open_database(":memory:");
  must(db, "CREATE VIRTUAL TABLE s USING ttlstore(%s)", options);
  must(db, "REPLACE INTO s(key, value, now, ttl) SELECT i, zeroblob(i), i, 50 FROM " SERIES(24));
  must(db, "SELECT ttl_set(0, zeroblob(2001), 25, 50, 's'), ttl_backup(30, 's')");
  return db;
}

Row row_at(sqlite3 *db, int64_t id) {
  Row row = {.id = -1};
  sqlite3_stmt *read;
  sqlite3_prepare_v2(db, "SELECT * FROM s_data WHERE ttlstore_id >= ? ORDER BY 1", -1, &read, NULL);
  sqlite3_bind_int64(read, 1, id);
  if (sqlite3_step(read) == SQLITE_ROW) {
    row.id = sqlite3_column_int64(read, 0);
    row.size = (size_t)sqlite3_column_bytes(read, 2);
    if (row.size > sizeof row.body) die("row %lld is too large to forge", (long long)row.id);
    if (row.size) memcpy(row.body, sqlite3_column_blob(read, 2), row.size);
  }
  sqlite3_finalize(read);
  return row;
}

Row last_row(sqlite3 *db) {
  return row_at(db, number(db, "SELECT max(ttlstore_id) FROM s_data"));
}

void splice(Row *row, size_t at, size_t old_size, const uint8_t *bytes, size_t size) {
  if (old_size > row->size - at) old_size = row->size - at;
  if (row->size - old_size + size > sizeof row->body) return;
  memmove(row->body + at + size, row->body + at + old_size, row->size - at - old_size);
  memcpy(row->body + at, bytes, size);
  row->size += size - old_size;
}

void splice_number(Row *row, size_t at, uint64_t number) {
  uint8_t bytes[MAX_VARINT_BYTES];
  Reader old = reader_of(row->body + at, row->size - at);
  get_varint(&old);
  splice(row, at, (size_t)(old.at - row->body) - at, bytes,
         (size_t)(put_varint(bytes, number) - bytes));
}

static uint64_t sum_of(const Row *row) {
  return checksum(row->body, row->size, row->id);
}

void forge_row(sqlite3 *db, const Row *row) {
  for (Row next = *row; next.id != -1;) {
    uint64_t sum = sum_of(&next);
    sqlite3_stmt *put;
    sqlite3_prepare_v2(db, "REPLACE INTO s_data VALUES (?, ?, ?)", -1, &put, NULL);
    sqlite3_bind_int64(put, 1, next.id);
    sqlite3_bind_int64(put, 2, (int64_t)sum);
    sqlite3_bind_blob64(put, 3, next.body, next.size, SQLITE_STATIC);
    sqlite3_step(put);
    if (sqlite3_finalize(put)) die("cannot forge a row: %s", sqlite3_errmsg(db));
    if (next.id < ROW_LOG || next.id == INT64_MAX) return;
    next = row_at(db, next.id + 1);
    put_fixed(next.body, sum);
  }
}

Secret secret_of(sqlite3 *db) {
  Row catalog = row_at(db, ROW_CATALOG);
  Secret secret = {0};
  if (catalog.size >= sizeof secret)
    memcpy(&secret, catalog.body + catalog.size - sizeof secret, sizeof secret);
  return secret;
}

void forge_record(sqlite3 *db, int64_t clock, int64_t seq, const Record *record) {
  Record cut = *record;
  if (cut.key.size > MOST_FORGED_BYTES) cut.key.size = 0;
  if (cut.value.size > MOST_FORGED_BYTES) cut.value.size = 0;
  Encoding encoding;
  record_encode(record, &encoding);
  size_t size = encoding.fields_size + cut.key.size + (cut.external ? 0 : cut.value.size);
  Secret secret = secret_of(db);
  uint32_t bucket = bucket_of(key_hash(&secret, &cut.key));

  Row row = last_row(db);
  uint8_t *out = put_fixed(row.body, sum_of(&row));
  *out++ = 0;      /* nothing else to read again */
  *out++ = 1 | 32; /* the clock has started, and the earliest deadline follows: 0 */
  out = put_varint(put_signed(out, clock), (uint64_t)seq);
  out = put_signed(out, wrapping_sub(0, clock));
  *out++ = (uint8_t)bucket;
  *out++ = (uint8_t)(bucket >> 8);
  out = put_varint(put_varint(out, size), 0);
  record_write(&cut, &encoding, out);
  row.size = (size_t)(out - row.body) + size;
  row.id = wrapping_add(row.id, 1);
  forge_row(db, &row);
}
