#include "forge.h"

#define MOST_FORGED_BYTES 64

sqlite3 *open_sample_store(const char *options) {
  seed_sqlite(1);
  sqlite3 *db = open_database(":memory:");
  must(db, "CREATE VIRTUAL TABLE s USING ttlstore(%s)", options);
  must(db, "REPLACE INTO s(key, value, now, ttl) SELECT i %% 24, zeroblob(i %% 9), i / 3, 50 "
           "FROM " SERIES(60));
  must(db, "SELECT ttl_set(i + 24, zeroblob(i), 20, 50, 's') FROM " SERIES(24));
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
    if ((next.id < ROW_LOG && next.id != ROW_MANIFEST) || next.id == INT64_MAX) return;
    next = row_at(db, max64(next.id + 1, ROW_LOG));
    put_fixed(next.body, sum);
  }
}

Secret secret_of(sqlite3 *db) {
  Secret secret;
  memcpy(&secret, row_at(db, ROW_MANIFEST).body + sizeof(uint64_t), sizeof secret);
  return secret;
}

Header last_header(sqlite3 *db) {
  Row row = last_row(db);
  Reader reader = reader_of(row.body, row.size);
  get_fixed(&reader);
  get_varint(&reader);
  Header header = header_get(&reader);
  return reader.failed ? header_new() : header;
}

void forge_entry(sqlite3 *db, const Header *header, const Entry *entry) {
  uint8_t bytes[MAX_HEADER_BYTES];
  Slice encoded = slice_between(bytes, header_put(bytes, header));
  Row row = last_row(db);
  uint8_t *out = put_slice(put_varint(put_fixed(row.body, sum_of(&row)), encoded.size), encoded);
  row.size = (size_t)((entry ? entry_put(out, entry) : out) - row.body);
  row.id = wrapping_add(row.id, 1);
  forge_row(db, &row);
}

static void cut_short(TtlValue *value) {
  if (value->size > MOST_FORGED_BYTES) value->size = 0;
}

void forge_record(sqlite3 *db, const Header *header, const Record *record) {
  Record cut = *record;
  cut_short(&cut.key);
  cut_short(&cut.value);
  cut_short(&cut.tag);
  Encoding encoding;
  record_encode(record, false, &encoding);
  uint8_t key[4 * MOST_FORGED_BYTES], value[sizeof encoding.fields + sizeof key];
  record_write(&cut, &encoding, value);
  Place place = place_of(PAST_BY_KEY, &cut);
  size_t size = encoding.fields_size + cut.tag.size + (cut.external ? 0 : cut.value.size);
  Slice home = slice_between(key, layout_put(key, layout_home(&cut), &place));
  forge_entry(db, header, &(Entry){home, {value, size}, .exists = true});
}
