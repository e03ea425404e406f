/* Damage under a valid checksum. ttl_check must say what is wrong, and ttl_reset must mend it. */
#include "kit/fixture.h"
#include "kit/forge.h"
#include "rows.h"

#define LAST_ROW (-1)
#define FORGED_SEQ 1000

static void expect_damage(sqlite3 *db, const char *damage) {
  expect(ask(db, "SELECT ttl_check('s')"), expand("*corrupt: $d*", (Words){['d'] = damage}).text,
         damage);
  expect(ask(db, "SELECT ttl_reset('s'); SELECT ttl_set(1, 2, 3, 4, 's');"
                 "SELECT value, ttl_check('s') FROM s"),
         "NULL NULL 2 ok", damage);
  close_database(db);
}

/* Each takes the first row at or after its id. */
static void check_cut_rows(void) {
  static const struct {
    int64_t id;
    const char *damage;
  } cases[] = {{ROW_CATALOG, "the catalog is malformed"},
               {ROW_ROOT, "the root is malformed"},
               {ROW_BACKUPS, "*backup"},
               {ROW_NODES, ""},
               {ROW_VALUES, "a large value has the wrong length"},
               {LAST_ROW, ""}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    sqlite3 *db = open_sample_store("");
    Row row = cases[i].id == LAST_ROW ? last_row(db) : row_at(db, cases[i].id);
    row.size--;
    forge_row(db, &row);
    expect_damage(db, cases[i].damage);
  }
}

static void check_stray_rows(void) {
  static const int64_t ids[] = {-5, ROW_VALUES - 1, ROW_VALUES + FORGED_SEQ};
  for (size_t i = 0; i < COUNT(ids); i++) {
    sqlite3 *db = open_sample_store("");
    forge_row(db, &(Row){.id = ids[i], .size = 1});
    expect_damage(db, "a row belongs to nothing");
  }
}

static void check_records(void) {
  const TtlValue key = integer_value(77);
  const struct {
    Record record;
    const char *damage;
  } cases[] = {
      {{.key = key, .seq = FORGED_SEQ + 1, .last = NEVER}, "a record is newer than the log"},
      {{.key = key, .seq = FORGED_SEQ, .since = 101, .last = NEVER}, "a record is newer"},
      {{.key = key, .seq = FORGED_SEQ, .since = -9, .last = -5}, "a deadline is missing"},
      {{.key = key, .seq = FORGED_SEQ, .last = NEVER}, "the totals are wrong"},
      {{.last = NEVER}, "a record is malformed"},
      {{.key = key, .last = -1}, "a record is malformed"},
      {{.kind = KIND_CARRY, .seq = FORGED_SEQ, .ttl = 99, .last = 999}, "a restore does not fit"},
      {{.kind = KIND_CARRY, .seq = FORGED_SEQ, .ttl = MAX_SEQ}, "a restore does not fit"},
      {{.kind = KIND_CARRY, .seq = FORGED_SEQ, .since = INT64_MAX}, "a restore does not fit"},
      {{.key = key, .kind = KIND_REMOVAL}, "a record is malformed"},
      {{.key = key, .end.reason = RENEWED + 1}, "a record is malformed"},
      {{.key = key, .value = key, .external = true}, "a record is malformed"},
      {{.key = key, .value.type = TTL_BLOB + 1}, "a record is malformed"}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    sqlite3 *db = open_sample_store("max_keys=99");
    forge_record(db, 100, FORGED_SEQ, &cases[i].record);
    expect_damage(db, cases[i].damage);
  }
}

static void check_restore_over_stray_record(void) {
  sqlite3 *db = open_sample_store("");
  forge_record(db, 100, FORGED_SEQ,
               &(Record){.key = integer_value(77), .seq = MAX_SEQ, .last = NEVER});
  expect_error(ask(db, "SELECT ttl_restore(100, 30, 's')"), SQLITE_CORRUPT, "*newer than the log*",
               "a restore");
  close_database(db);
}

/* A restore in bulk uses up seqs, so a store that has few left must do without. */
static void check_restore_with_few_seqs_left(void) {
  sqlite3 *db = open_sample_store("");
  must(db, "SELECT ttl_set('old', 1, 100, NULL, 's')");
  forge_record(db, 100, MAX_SEQ / 3, &(Record){.kind = KIND_DUE});
  must(
      db,
      "SELECT ttl_set('new', 2, 100, NULL, 's'), ttl_backup(100, 's'), ttl_restore(100, 100, 's')");
  expect(ask(db, "SELECT key, ttl_check('s') FROM s"), "new ok old ok",
         "a restore with few seqs left");
  close_database(db);
}

void run_fixture(void) {
  use_library("tiny");
  check_cut_rows();
  check_stray_rows();
  check_records();
  check_restore_over_stray_record();
  check_restore_with_few_seqs_left();
}
