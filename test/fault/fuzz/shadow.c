/*
 * Shadow-table contents. The input damages the rows of a real store, usually keeping their
 * checksums valid, and then uses it. Any answer or error will do, but no crash, hang or leak; a bad
 * checksum must be reported; and ttl_repair and ttl_reset must each lead back to a sound store.
 */
#include "../kit/forge.h"
#include "input.h"

static const char *const options[] = {"late=apply", "history=none", "history=30", "max_keys=20"};

static const char fill[] =
    "CREATE VIRTUAL TABLE s USING ttlstore(%s);"
    "REPLACE INTO s(key, value, now, ttl, tag) SELECT i %% 25, 'v' || i, i, 30 + i, i %% 4 "
    "FROM " SERIES(
        40) ";"
            "SELECT ttl_set('large', zeroblob(2001), 41, 90, 's'), ttl_backup(42, 's'),"
            " ttl_renew(3, 43, 's'), ttl_delete(4, 44, 's'), ttl_claim('claimed', 45, 50, NULL, "
            "'s');"
            "REPLACE INTO s(key, value, now, ttl) SELECT i %% 3, i, 50 + i, 20 FROM " SERIES(
                30) ";"
                    "SELECT ttl_backup(81, 's'), ttl_set('text', 0.5, 82, NULL, 's')";

/* $k is a key, $t any time, and $n the store's clock. */
#define CLOCK "coalesce(ttl_stats('s') ->> 'now', 0)"
static const char *const calls[] = {
    "SELECT ttl_get($k, $t, 's')",
    "SELECT ttl_count($t, 's')",
    "SELECT * FROM s($t)",
    "SELECT * FROM s ORDER BY expires DESC",
    "SELECT * FROM ttl_history('s')",
    "SELECT * FROM ttl_history('s') WHERE until > $t ORDER BY until",
    "SELECT * FROM ttl_backups('s')",
    "SELECT ttl_check('s')",
    "SELECT ttl_set($k, 1, $t, 5, 's')",
    "SELECT ttl_renew($k, $t, 's')",
    "SELECT ttl_delete($k, $t, 's')",
    "SELECT ttl_renew($k, $n, 's'), ttl_incr($k, 1, $n, 5, 's'), ttl_take($k, $n, 's')",
    "SELECT ttl_fill($k, ttl_claim($k, $t, 5, 99, 's'), 1, $t, 5, 's')",
    "SELECT ttl_backup($n, 's')",
    "SELECT ttl_restore($n, $t, 's')",
    "SELECT ttl_drop_backup(42, 's'), ttl_drop_backup(81, 's')",
    "SELECT ttl_sweep($t, NULL, 's')",
    "SELECT ttl_sweep($t, 3, 's')",
    "SELECT ttl_config('history', 'none', 's')",
    "SELECT ttl_config('max_keys', 3, 's')",
    "SELECT ttl_add($k, 1, $n, 5, 's'), ttl_forget($k, 's')",
    "SELECT ttl_rewind($t, 's')",
    "SELECT ttl_repair('s')",
    "SELECT * FROM ttl_backup_keys($t, 's')",
    "DELETE FROM s WHERE tag = $k",
    "UPDATE s SET ttl = 7",
    ("REPLACE INTO s(key, value, now, ttl) SELECT i, i, $t, i FROM " SERIES(40)),
    "BEGIN",
    "ROLLBACK"};

static struct {
  void *bytes;
  size_t size;
} images[COUNT(options)];

static void make_image(size_t which) {
  sqlite3 *db = open_database(":memory:");
  must(db, "PRAGMA page_size = 512");
  must(db, fill, options[which]);
  sqlite3_int64 size;
  void *bytes = sqlite3_serialize(db, "main", &size, 0);
  images[which].size = (size_t)size;
  images[which].bytes = memcpy(malloc((size_t)size), bytes, (size_t)size);
  sqlite3_free(bytes);
  close_database(db);
  seed_sqlite(1);
}

static sqlite3 *open_image(size_t which) {
  if (!images[which].bytes) make_image(which);
  sqlite3 *db = open_database(":memory:");
  sqlite3_int64 size = (sqlite3_int64)images[which].size;
  void *copy = memcpy(sqlite3_malloc64(images[which].size), images[which].bytes, (size_t)size);
  sqlite3_deserialize(db, "main", copy, size, size,
                      SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
  return db;
}

static Row take_row(sqlite3 *db, Input *input) {
  return row_at(db, number(db,
                           "SELECT ttlstore_id FROM s_data LIMIT 1"
                           " OFFSET %u %% (SELECT count(*) + 1 FROM s_data)",
                           take_byte(input)));
}

static void edit_row(sqlite3 *db, Input *input) {
  Row row = take_row(db, input);
  size_t at = take_byte(input), how = take_byte(input);
  at = (at + how / 16 * 256) % (row.size + 1);
  uint8_t byte = (uint8_t)take_byte(input);
  switch (how % 8) {
  case 0: row.size = at; break;
  case 1: row.id = take_row(db, input).id; break;
  case 2: row.id = wrapping_add(row.id, take_number(input)); break;
  case 3:
  case 4: splice_number(&row, at, (uint64_t)take_number(input)); break;
  default: splice(&row, at, 1, &byte, 1);
  }
  forge_row(db, &row);
}

static TtlValue take_value(Input *input) {
  static const uint8_t letters[64] = "large";
  TtlValue value = {.type = (TtlType)(take_byte(input) % 5), .bytes = letters};
  int64_t given = take_number(input);
  if (value.type) value.size = is_number(&value) ? sizeof given : (size_t)given;
  if (is_number(&value)) value.integer = given;
  return value;
}

static Header take_header(sqlite3 *db, Input *input) {
  union {
    Header header;
    int64_t fields[sizeof(Header) / sizeof(int64_t)];
  } all = {last_header(db)};
  for (unsigned changes = take_byte(input) % 3; changes; changes--) {
    int64_t *field = &TAKE_ONE_OF(input, all.fields);
    *field = take_number(input);
  }
  return all.header;
}

static void add_record(sqlite3 *db, Input *input) {
  Header header = take_header(db, input);
  unsigned shape = take_byte(input);
  Record record = {.kind = (Kind)(shape & 3),
                   .end.reason = (Reason)(shape >> 3 & 7),
                   .start_listed = shape & 64,
                   .external = shape & 128};
  record.key = take_value(input);
  record.value = take_value(input);
  if (shape & 4) record.tag = take_value(input);
  int64_t *fields[] = {&record.since,        &record.seq,         &record.ttl,
                       &record.live_through, &record.renewed_seq, &record.first_live_through,
                       &record.used_seq,     &record.end.time,    &record.end.seq,
                       &record.value_seq};
  for (size_t i = 0; i < COUNT(fields); i++) *fields[i] = take_number(input);
  record.ttl &= INT64_MAX;
  record.seq &= INT64_MAX;
  record.used_seq &= INT64_MAX;
  forge_record(db, &header, &record);
}

/* An entry of some block comes again in the log, perhaps deleted, or with another key or value. */
static void add_entry(sqlite3 *db, Input *input) {
  Header header = take_header(db, input);
  Row row = take_row(db, input);
  Reader reader = reader_of(row.body, row.size);
  get_varint(&reader);
  get_slice(&reader);
  Entry entry, next;
  if (!entry_get(&reader, &entry) || entry_room(&entry) > sizeof row.body / 2) return;
  unsigned how = take_byte(input);
  if (how & 4 && entry_get(&reader, &next) && next.value.size < 256) entry.value = next.value;
  if (how & 8) entry.key.size = take_byte(input) % (entry.key.size + 1);
  entry.exists = how & 1;
  entry.existed = how & 2;
  forge_entry(db, &header, &entry);
}

static void break_checksum(sqlite3 *db, Input *input) {
  must(db, "SAVEPOINT broken; UPDATE s_data SET ttlstore_sum = 0 WHERE rowid = %lld",
       take_row(db, input).id);
  if (sqlite3_changes(db) && is_sound(db, "s")) die("a bad checksum went unreported");
  ask(db, "RELEASE broken");
}

static void make_call(sqlite3 *db, Input *input) {
  char key[24], time[24];
  const char *call = TAKE_ONE_OF(input, calls);
  snprintf(key, sizeof key, "%u", take_byte(input) % 32);
  snprintf(time, sizeof time, "%lld", (long long)take_number(input));
  Words words = {['k'] = strcmp(key, "31") ? key : "'large'", ['t'] = time, ['n'] = CLOCK};
  attempt(db, expand(call, words).text);
}

/* Only a catalog that names another format may stand in the way. */
static void require_cure(sqlite3 *db, const char *cure) {
  Answer answer = attempt(db, cure);
  if (answer.code && (strstr(answer.text, "upgrade") || strstr(answer.text, "format 1"))) return;
  if (!answer.code) answer = attempt(db, "SELECT ttl_check('s')");
  if (strcmp(answer.text, "ok") != 0) die("%s did not mend the store: %s", cure, answer.text);
}

void fuzz(Input *input) {
  sqlite3 *db = open_image(take_byte(input) % COUNT(options));
  while (has_more(input)) {
    switch (take_byte(input) % 9) {
    case 0: must(db, "DELETE FROM s_data WHERE rowid = %lld", take_row(db, input).id); break;
    case 1: break_checksum(db, input); break;
    case 2: add_record(db, input); break;
    case 3:
    case 4: edit_row(db, input); break;
    case 5: add_entry(db, input); break;
    default: make_call(db, input);
    }
  }
  attempt(db, "ROLLBACK");
  attempt(db, "SELECT * FROM ttl_history('s')");
  attempt(db, "SELECT ttl_check('s')");
  attempt(db, "BEGIN");
  require_cure(db, "SELECT ttl_repair('s')");
  attempt(db, "ROLLBACK");
  require_cure(db, "SELECT ttl_reset('s')");
  close_database(db);
}
