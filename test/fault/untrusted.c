/* Databases, names and data that come from strangers. */
#include "kit/fixture.h"

#define DATABASE "untrusted.db"

static const char stores[] =
    "CREATE TABLE t(a); INSERT INTO t VALUES (1); SELECT ttl_set('k', 'v', 1), ttl_backup(1);"
    "CREATE VIRTUAL TABLE s USING ttlstore(clock=wall); REPLACE INTO s VALUES ('k', 'v', '1h', "
    "NULL)";

static const char *const readers[] = {"ttl_get('k', 1)", "ttl_get_at('k', 1)",
                                      "ttl_count(1)",    "ttl_stats() GLOB '*live*'",
                                      "ttl_check()",     "ttl_version()"};

/* A stranger needs no extension to write a file, so nothing is refused while it is made. */
static sqlite3 *open_planted(const char *planted, bool trusted) {
  empty_folder();
  sqlite3 *db = open_database(DATABASE);
  must(db, "PRAGMA synchronous = off; %s", stores);
  close_database(db);
  db = open_plain(DATABASE);
  must(db, "PRAGMA synchronous = off; %s", planted);
  close_database(db);
  db = open_database(DATABASE);
  must(db, "PRAGMA synchronous = off; PRAGMA trusted_schema = %d", trusted);
  return db;
}

/* ---- Functions in a schema ---- */

static void check_writer_is_refused(const char *name, bool trusted) {
  static const char planted[] =
      "CREATE VIEW v AS SELECT $f(1); CREATE VIEW nested AS SELECT (SELECT * FROM v) FROM t;"
      "CREATE TRIGGER r AFTER INSERT ON t BEGIN SELECT $f(1); END;"
      "CREATE TRIGGER q BEFORE DELETE ON t WHEN $f(1) BEGIN SELECT 1; END;"
      "CREATE TRIGGER p AFTER INSERT ON ttlstore_data BEGIN SELECT $f(1); END;"
      "CREATE TABLE d(a DEFAULT ($f(1)))";
  static const char *const uses[] = {"SELECT * FROM v",          "SELECT * FROM nested",
                                     "INSERT INTO t VALUES (2)", "DELETE FROM t",
                                     "SELECT ttl_set(1, 1, 1)",  "INSERT INTO d DEFAULT VALUES"};
  sqlite3 *db = open_planted(expand(planted, (Words){['f'] = name}).text, trusted);
  for (size_t i = 0; i < COUNT(uses); i++) {
    expect_error(ask(db, "%s", uses[i]), SQLITE_ERROR,
                 expand("*unsafe use of $f()*", (Words){['f'] = name}).text, uses[i]);
  }
  close_database(db);
}

/* Any function that is not a known reader counts as a writer, so a new one cannot be forgotten. */
static void check_writers(bool trusted) {
  sqlite3 *db = open_database(":memory:");
  sqlite3_stmt *list;
  sqlite3_prepare_v2(db, "SELECT name FROM pragma_function_list WHERE name GLOB 'ttl_*'", -1, &list,
                     NULL);
  int writers = 0;
  while (sqlite3_step(list) == SQLITE_ROW) {
    const char *name = (const char *)sqlite3_column_text(list, 0);
    bool reads = false;
    for (size_t i = 0; i < COUNT(readers); i++)
      reads |= strncmp(readers[i], name, strlen(name)) == 0 && readers[i][strlen(name)] == '(';
    if (!reads) check_writer_is_refused(name, trusted);
    writers += !reads;
  }
  check(writers >= 16, "only %d writing functions were found", writers);
  sqlite3_finalize(list);
  close_database(db);
}

static void check_reads_in_view(const char *expression) {
  sqlite3 *db =
      open_planted(expand("CREATE VIEW v AS SELECT $e", (Words){['e'] = expression}).text, false);
  expect(ask(db, "SELECT * FROM v"), must(db, "SELECT %s", expression).text, expression);
  close_database(db);
}

static void check_readers(void) {
  for (size_t i = 0; i < COUNT(readers); i++) check_reads_in_view(readers[i]);
  check_reads_in_view("value FROM s");
  check_reads_in_view("value FROM ttlstore(1)");
  check_reads_in_view("value FROM ttl_history");
  check_reads_in_view("keys FROM ttl_backups");
}

/* ---- Tables in a schema ---- */

/* Each must be refused, in a way that leaves the store `s` as it was. */
static const struct {
  const char *planted, *use, *error;
} traps[] = {
    {"CREATE TRIGGER r AFTER INSERT ON t BEGIN INSERT INTO s(key, now) VALUES (1, 4e9); END",
     "INSERT INTO t VALUES (2)", "ttlstore: *'now'*"},
    {"CREATE TRIGGER r AFTER INSERT ON t BEGIN INSERT INTO s(op, now) VALUES ('sweep', 4e9); END",
     "INSERT INTO t VALUES (2)", "ttlstore: *'now'*"},
    {"CREATE TRIGGER r AFTER INSERT ON t BEGIN DELETE FROM s WHERE now = unixepoch() + 9; END",
     "INSERT INTO t VALUES (2)", "ttlstore: *'now'*"},
    {"CREATE TRIGGER r AFTER INSERT ON t BEGIN INSERT INTO s(op) VALUES ('reset'); END",
     "INSERT INTO t VALUES (2)", "ttlstore: a trigger cannot*"},
    {"CREATE TRIGGER r AFTER INSERT ON t BEGIN"
     " INSERT INTO s(ttlstore_row) VALUES (x'4141414141414141'); END",
     "INSERT INTO t VALUES (2)", "ttlstore: ttlstore_row is read-only*"},
    {"CREATE TRIGGER r AFTER INSERT ON s_data BEGIN REPLACE INTO s(key) VALUES (2); END",
     "REPLACE INTO s(key) VALUES (1)", "*inside its own work*"},
    {"CREATE TRIGGER r AFTER INSERT ON s_data BEGIN SELECT ttl_get('k', 'now', 's'); END",
     "REPLACE INTO s(key) VALUES (1)", "*inside its own work*"},
    {"CREATE TRIGGER r BEFORE INSERT ON s_data BEGIN SELECT raise(ROLLBACK, 'no'); END",
     "INSERT OR IGNORE INTO s(key) VALUES (1)", "no"},
    {"CREATE TRIGGER r BEFORE INSERT ON s_data BEGIN SELECT raise(FAIL, 'no'); END",
     "BEGIN; INSERT OR IGNORE INTO s(key) VALUES (1)", "no"},
    {"DROP TABLE ttlstore_data; CREATE VIEW ttlstore_data(ttlstore_id, ttlstore_sum, ttlstore_body)"
     " AS SELECT 0, 0, ttl_get(1, 1)",
     "SELECT ttl_set(1, 1, 1)", "*ttlstore_data*"},
    {"CREATE TABLE ttlstore(key, value, now, ttl, ttlstore_row)", "SELECT ttl_set(1, 1, 1)",
     "ttlstore: *"},
};

static void check_traps(void) {
  for (size_t i = 0; i < COUNT(traps); i++) {
    sqlite3 *db = open_planted(traps[i].planted, true);
    Answer answer = ask(db, "%s", traps[i].use);
    check(answer.code && !sqlite3_strglob(traps[i].error, answer.text), "%s\n  gave: %s",
          traps[i].planted, answer.text);
    ask(db, "COMMIT");
    expect(ask(db, "SELECT key, value, ttl_check('s') FROM s"), "k v ok", traps[i].planted);
    close_database(db);
  }
}

/* ---- Text that looks like SQL, a format or JSON ---- */

static const char *const hostile[] = {"x\"; DROP TABLE t; --",
                                      "x'); DROP TABLE t; --",
                                      "%s%n%999999d%w",
                                      "a.b",
                                      "temp.x\"y",
                                      "\"},\"live\":9,\"a\":{\"",
                                      "*/ x /*",
                                      "[x]`",
                                      "back\\slash\n",
                                      "\xff\xfe",
                                      " "};

static void check_hostile(const char *schema, const char *text) {
  sqlite3 *db = open_planted("", true);
  must(db, "CREATE VIRTUAL TABLE %s.first USING ttlstore; ALTER TABLE first RENAME TO \"%w\"",
       schema, text);
  must(db, "SELECT ttl_set(%Q, %Q, 5, 5, %Q)", text, text, text);
  expect(ask(db,
             "SELECT key = %Q, value = %Q, ttl_get(key, 5, %Q) = value FROM \"%w\";"
             "SELECT count(*), ttl_check(%Q), ttl_stats(%Q) ->> 'live' FROM ttl_history(%Q)",
             text, text, text, text, text, text, text),
         "1 1 1 1 ok 1", text);

  Answer quoted = must(db, "SELECT replace(%Q, '''', '''''')", text);
  Answer refusals[] = {ask(db, "SELECT ttl_set(NULL, 1, 5, 5, %Q)", text),
                       ask(db, "SELECT ttl_set(1, 1, 5, %Q)", text),
                       ask(db, "SELECT ttl_get(1, 5, %Q || '?')", text),
                       ask(db, "SELECT ttl_config(%Q || '?', 1)", text)};
  for (size_t i = 0; i < COUNT(refusals); i++) {
    check(refusals[i].code == SQLITE_ERROR && strstr(refusals[i].text, quoted.text),
          "the message does not quote %s: %s", text, refusals[i].text);
  }
  expect(ask(db, "DROP TABLE \"%w\"; SELECT * FROM t", text), "1", text);
  close_database(db);
}

static void check_hostile_schema(const char *text) {
  sqlite3 *db = open_planted("", true);
  must(db,
       "ATTACH 'attached.db' AS \"%w\"; PRAGMA \"%w\".synchronous = off;"
       "CREATE VIRTUAL TABLE \"%w\".\"%w\" USING ttlstore(clock=wall)",
       text, text, text, text);
  expect(ask(db,
             "SELECT ttl_set(1, 2, 'now', NULL, %Q); SELECT ttl_reaper('1h', %Q);"
             "SELECT ttl_get(1, 'now', %Q), json_valid(ttl_stats(%Q)), a FROM t",
             text, text, text, text),
         "NULL NULL 2 1 1", text);
  close_database(db);
}

void run_fixture(void) {
  use_library("tiny");
  check_writers(false);
  check_writers(true);
  check_readers();
  check_traps();
  for (size_t i = 0; i < COUNT(hostile); i++) {
    check_hostile("main", hostile[i]);
    check_hostile("temp", hostile[i]);
    check_hostile_schema(hostile[i]);
  }
}
