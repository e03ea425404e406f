/* Damage under a valid checksum. ttl_check must say what is wrong, and ttl_repair and ttl_reset
 * must each mend it. */
#include "kit/fixture.h"
#include "kit/forge.h"

#define LAST_ROW (-1)
#define FORGED_SEQ 1000
#define FORGED_CLOCK 100

static void expect_damage(sqlite3 *db, const char *damage) {
  static const char *const cures[] = {"SELECT ttl_repair('s')", "SELECT ttl_reset('s')"};
  for (size_t i = 0; i < COUNT(cures); i++) {
    expect(ask(db, "SELECT ttl_check('s')"), expand("*corrupt: $d*", (Words){['d'] = damage}).text,
           damage);
    expect(ask(db, "BEGIN; %s; SELECT ttl_check('s')", cures[i]), "* ok", damage);
    expect(
        ask(db, "SELECT ttl_set(1, 2, 200, 4, 's'); SELECT ttl_get(1, 200, 's'), ttl_check('s')"),
        "NULL 2 ok", damage);
    ask(db, "ROLLBACK");
  }
  close_database(db);
}

static Header later_header(sqlite3 *db) {
  Header header = last_header(db);
  header.clock = FORGED_CLOCK;
  header.seq = FORGED_SEQ;
  return header;
}

/* Each takes the first row at or after its id. */
static void check_cut_rows(void) {
  static const struct {
    int64_t id;
    const char *damage;
  } cases[] = {{ROW_CATALOG, "the catalog is malformed"},
               {ROW_MANIFEST, "the manifest is malformed"},
               {ROW_BACKUPS, "the list of backups is malformed"},
               {ROW_VALUES, "a large value is missing or cut short"},
               {ROW_RUNS, "a block is malformed"},
               {LAST_ROW, "a row of the log is malformed"}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    sqlite3 *db = open_sample_store("");
    Row row = cases[i].id == LAST_ROW ? last_row(db) : row_at(db, cases[i].id);
    row.size--;
    forge_row(db, &row);
    expect_damage(db, cases[i].damage);
  }
}

static void check_stray_rows(void) {
  static const int64_t ids[] = {-5, ROW_VALUES + FORGED_SEQ, 2 * ROW_VALUES, ROW_LOG - 1};
  for (size_t i = 0; i < COUNT(ids); i++) {
    sqlite3 *db = open_sample_store("");
    forge_row(db, &(Row){.id = ids[i], .size = 1});
    expect_damage(db, "a row belongs to nothing");
  }
}

static void check_misplaced_block(void) {
  sqlite3 *db = open_sample_store("");
  Row first = row_at(db, ROW_RUNS), second = row_at(db, first.id + 1);
  second.id = first.id;
  forge_row(db, &second);
  expect_damage(db, "a run disagrees with its index");
}

static void check_records(void) {
  const TtlValue key = integer_value(77);
  const struct {
    Record record;
    const char *damage;
  } cases[] = {
      {{.key = key, .seq = FORGED_SEQ + 1, .live_through = NEVER}, "a record is newer"},
      {{.key = key, .seq = MAX_SEQ, .live_through = NEVER}, "a record is newer"},
      {{.key = key, .seq = FORGED_SEQ, .since = FORGED_CLOCK + 1, .live_through = NEVER},
       "a record is newer"},
      {{.key = key,
        .seq = FORGED_SEQ,
        .since = FORGED_CLOCK + 1,
        .live_through = NEVER,
        .end = {DELETED, 1, FORGED_SEQ}},
       "a record is newer"},
      {{.key = key, .seq = FORGED_SEQ, .since = -9, .live_through = -5}, "a deadline is before"},
      {{.key = key, .seq = FORGED_SEQ, .live_through = NEVER}, "an index disagrees"},
      {{.live_through = NEVER}, "a record is malformed"},
      {{.key = key, .live_through = -1}, "a record is malformed"},
      {{.key = key, .kind = KIND_DELETE_MARK}, "a record is malformed"},
      {{.key = key, .kind = KIND_CLAIM, .end.reason = DELETED}, "a record is malformed"},
      {{.key = key, .end.reason = RENEWED + 1}, "a record is malformed"},
      {{.key = key, .value = key, .external = true}, "a record is malformed"},
      {{.key = key, .value.type = TTL_BLOB + 1}, "a record is malformed"}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    sqlite3 *db = open_sample_store("");
    Header header = later_header(db);
    forge_record(db, &header, &cases[i].record);
    expect_damage(db, cases[i].damage);
  }
}

/* The sample store's first write made this version, which a later one replaced. */
static void check_repeated_version(void) {
  sqlite3 *db = open_sample_store("");
  must(db, "SELECT ttl_delete(1, 30, 's')");
  Header header = last_header(db);
  forge_record(db, &header,
               &(Record){.key = integer_value(1), .seq = 1, .ttl = 50, .live_through = 49});
  expect(ask(db, "BEGIN; SELECT ttl_repair('s'), ttl_get(1, 30, 's'); ROLLBACK"), "* NULL",
         "a replaced value stays replaced");
  expect_damage(db, "an index disagrees");
}

static void check_entries(void) {
  const Slice key = {(const uint8_t[]){SECTION_DEADLINES, 0x81, 70, 0x81, 1}, 5};
  const struct {
    Entry entry;
    const char *damage;
  } cases[] = {{{key, key, .exists = true}, "an index disagrees"},
               {{key, key, .existed = true, .exists = true}, "an entry replaces one"},
               {{key, .existed = true}, "a total is wrong"}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    sqlite3 *db = open_sample_store("");
    Header header = later_header(db);
    forge_entry(db, &header, &cases[i].entry);
    expect_damage(db, cases[i].damage);
  }
}

static void check_misplaced_deadline(void) {
  sqlite3 *db = open_sample_store("");
  must(db, "SELECT ttl_set(77, 1, 30, 500, 's')");
  Header header = last_header(db);
  uint8_t key[32], home[32];
  Entry entry = {
      slice_between(key, layout_put(key, SECTION_DEADLINES, &(Place){.time = 400})),
      slice_between(home, layout_put(home, SECTION_CURRENT, &(Place){.key = integer_value(77)})),
      .exists = true};
  forge_entry(db, &header, &entry);
  expect_error(ask(db, "SELECT key FROM s ORDER BY expires DESC"), SQLITE_CORRUPT,
               "*a record is out of place*", "a scan gives no key twice");
  expect_damage(db, "an index disagrees");
}

static void check_header_field(size_t offset, const char *damage) {
  sqlite3 *db = open_sample_store("max_keys=99");
  Header header = later_header(db);
  memcpy((char *)&header + offset, &(int64_t){FORGED_SEQ}, sizeof(int64_t));
  forge_entry(db, &header, NULL);
  expect_damage(db, damage);
}

static void check_backup_size(void) {
  sqlite3 *db = open_sample_store("");
  Row row = row_at(db, ROW_BACKUPS);
  row.body[2 * sizeof(int64_t)]++;
  forge_row(db, &row);
  expect_damage(db, "a backup's size is wrong");
}

static void check_absurd_seqs(void) {
  for (int in_backup = 0; in_backup < 2; in_backup++) {
    sqlite3 *db = open_sample_store("");
    Header header = last_header(db);
    Row row = row_at(db, ROW_BACKUPS);
    if (in_backup) {
      put_fixed(row.body + sizeof(int64_t), MAX_SEQ);
      forge_row(db, &row);
    } else {
      header.seq = MAX_SEQ / 2;
      forge_entry(db, &header, NULL);
    }
    expect(ask(db, "SELECT ttl_repair('s'); SELECT ttl_set(1, 2, 200, 4, 's'), ttl_check('s')"),
           "* NULL ok", "a repair leaves room for more writes");
    close_database(db);
  }
}

void run_fixture(void) {
  use_library("tiny");
  check_cut_rows();
  check_stray_rows();
  check_misplaced_block();
  check_records();
  check_repeated_version();
  check_entries();
  check_misplaced_deadline();
  check_header_field(offsetof(Header, counts.keys), "a total is wrong");
  check_header_field(offsetof(Header, counts.bytes), "a total is wrong");
  check_header_field(offsetof(Header, low_water[QUEUE_EXPIRED_KEYS]), "a deadline is before");
  check_header_field(offsetof(Header, low_water[QUEUE_LEAST_USED]), "a key is missing from");
  check_backup_size();
  check_absurd_seqs();
}
