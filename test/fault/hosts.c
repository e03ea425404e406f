/* What real hosts do to a connection. None of it may crash, leak or lose a commit. */
#define SQLITE_CORE /* for the layout of the API table, without calling through it */
#include "kit/fixture.h"

#include <dlfcn.h>
#include <sqlite3ext.h>

#define DATABASE "hosts.db"

/* The built-in store, a named one and one in `temp` each get a key, by function or by statement. */
static void write_key(sqlite3 *db, int key) {
  must(
      db,
      "INSERT INTO witness VALUES (%d); SELECT ttl_set(%d, 1, 1); SELECT ttl_set(%d, 1, 1, 9, 't');"
      "REPLACE INTO s(key, now) VALUES (%d, 1)",
      key, key, key, key);
}

static sqlite3 *open_host(void) {
  empty_folder();
  sqlite3 *db = open_database(DATABASE);
  must(db, "PRAGMA synchronous = off; CREATE TABLE witness(key);"
           "CREATE VIRTUAL TABLE s USING ttlstore; CREATE VIRTUAL TABLE temp.t USING ttlstore");
  write_key(db, 1);
  return db;
}

static void expect_keys(sqlite3 *db, const char *table, const char *keys, const char *what) {
  expect(ask(db, "SELECT key FROM %s", table), keys,
         expand("$w, in $t", (Words){['w'] = what, ['t'] = table}).text);
  if (strcmp(table, "witness") != 0) check(is_sound(db, table), "%s: %s is unsound", what, table);
}

static void expect_in_file(const char *keys, const char *what) {
  sqlite3 *db = open_database(DATABASE);
  expect_keys(db, "witness", keys, what);
  expect_keys(db, "ttlstore", keys, what);
  expect_keys(db, "s", keys, what);
  close_database(db);
}

/* ---- Upsets that a connection survives ---- */

static void load_again(sqlite3 *db) {
  check(!load_library(db), "cannot load twice");
}

static void fail_to_close(sqlite3 *db) {
  sqlite3_stmt *forgotten;
  sqlite3_prepare_v2(db, "SELECT 1", -1, &forgotten, NULL);
  check(sqlite3_close(db) == SQLITE_BUSY, "the close should have been refused");
  sqlite3_finalize(forgotten);
}

static void fail_to_close_in_scan(sqlite3 *db) {
  sqlite3_stmt *scan;
  sqlite3_prepare_v2(db, "SELECT * FROM s, t, ttlstore, ttl_history('s')", -1, &scan, NULL);
  check(sqlite3_step(scan) == SQLITE_ROW, "the scan should have a row");
  check(sqlite3_close(db) == SQLITE_BUSY, "the close should have been refused");
  while (sqlite3_step(scan) == SQLITE_ROW) continue;
  check(!sqlite3_finalize(scan), "the scan failed: %s", sqlite3_errmsg(db));
}

static void reset_every_statement(sqlite3 *db) {
  for (sqlite3_stmt *next = NULL; (next = sqlite3_next_stmt(db, next));) {
    sqlite3_reset(next);
    sqlite3_clear_bindings(next);
  }
}

static void reload_schema(sqlite3 *db) {
  must(db, "PRAGMA writable_schema = reset; PRAGMA shrink_memory");
}

/* Each comes between two writes, with every way of beginning and ending around them. */
static void check_upset(void (*upset)(sqlite3 *), const char *name) {
  static const struct {
    const char *begin, *between, *end, *keys;
    bool writes_after;
  } ways[] = {{"", "", "", "1 2 3", true},
              {"BEGIN", "", "COMMIT", "1 2 3", true},
              {"BEGIN", "", "COMMIT", "1 2", false},
              {"BEGIN", "", "ROLLBACK", "1", true},
              {"BEGIN", "", "ROLLBACK", "1", false},
              {"BEGIN", "SAVEPOINT a", "ROLLBACK TO a; COMMIT", "1 2", true},
              {"BEGIN; SAVEPOINT a", "", "ROLLBACK TO a; COMMIT", "1", true},
              {"SAVEPOINT a", "", "ROLLBACK TO a; RELEASE a", "1", false}};
  for (size_t i = 0; i < COUNT(ways); i++) {
    char what[100];
    snprintf(what, sizeof what, "%s, way %zu", name, i);
    sqlite3 *db = open_host();
    must(db, ways[i].begin);
    write_key(db, 2);
    must(db, ways[i].between);
    upset(db);
    if (ways[i].writes_after) write_key(db, 3);
    must(db, ways[i].end);
    expect_keys(db, "ttlstore", ways[i].keys, what);
    expect_keys(db, "s", ways[i].keys, what);
    expect_keys(db, "t", ways[i].keys, what);
    close_database(db);
    expect_in_file(ways[i].keys, what);
  }
}

/* ---- Ways of closing ---- */

static void close_as_zombie(sqlite3 *db) {
  sqlite3_stmt *scan;
  sqlite3_prepare_v2(db, "SELECT * FROM s, t, ttl_history('s')", -1, &scan, NULL);
  sqlite3_step(scan);
  sqlite3_close_v2(db);
  sqlite3_finalize(scan);
}

static void finalize_all_and_close(sqlite3 *db) {
  for (sqlite3_stmt *next; (next = sqlite3_next_stmt(db, NULL));) sqlite3_finalize(next);
  close_database(db);
}

/* As hosts do that only look for statements once a close has been refused. */
static void close_twice(sqlite3 *db) {
  sqlite3_stmt *forgotten;
  sqlite3_prepare_v2(db, "SELECT * FROM s, t, ttlstore", -1, &forgotten, NULL);
  check(sqlite3_close(db) == SQLITE_BUSY, "the close should have been refused");
  finalize_all_and_close(db);
}

static void drop_modules_and_close(sqlite3 *db) {
  sqlite3_drop_modules(db, NULL);
  close_database(db);
}

static void check_closing(void (*close)(sqlite3 *), const char *name) {
  for (int in_transaction = 0; in_transaction < 2; in_transaction++) {
    sqlite3 *db = open_host();
    must(db, "CREATE VIRTUAL TABLE w USING ttlstore(clock=wall); SELECT ttl_reaper('1h', 'w');"
             "SELECT ttl_get(1, '2999-01-01', 'w'), ttl_get(1, 1), ttl_get(1, 1, 's')");
    if (in_transaction) must(db, "BEGIN");
    write_key(db, 2);
    close(db);
    check(!sqlite3_memory_used(), "%s leaks", name);
    expect_in_file(in_transaction ? "1" : "1 2", name);
  }
}

/* ---- Unusual SQLites ---- */

static const sqlite3_api_routines *real_api;

static int note_api(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  (void)db, (void)error;
  real_api = api;
  return SQLITE_OK;
}

static int old_version(void) {
  return 3039004;
}

/* Also opens a connection without the extension. */
static sqlite3_api_routines copy_of_api(sqlite3 **db) {
  sqlite3_auto_extension((void (*)(void))note_api);
  *db = open_plain(":memory:");
  sqlite3_reset_auto_extension();
  return *real_api;
}

static sqlite3_loadext_entry entry_point(void) {
  sqlite3_loadext_entry init;
  *(void **)&init = dlsym(dlopen(library_path(), RTLD_NOW), "sqlite3_ttlstore_init");
  return init;
}

static void refuse_old_sqlite(int unused) {
  (void)unused;
  static sqlite3_api_routines old_api;
  sqlite3 *db;
  old_api = copy_of_api(&db);
  old_api.libversion_number = old_version;
  sqlite3_loadext_entry init = entry_point();
  char *error = NULL;
  if (!init(db, NULL, &old_api) || !init(db, &error, &old_api) || !strstr(error, "needs SQLite"))
    exit(1);
  sqlite3_free(error);
  close_database(db);
}

/* A second copy of SQLite in the process would have a table of its own. */
static void check_second_sqlite(void) {
  sqlite3 *first = open_host();
  sqlite3 *second;
  sqlite3_api_routines other_api = copy_of_api(&second);
  char *error = NULL;
  check(entry_point()(second, &error, &other_api) && error &&
            strstr(error, "another copy of SQLite"),
        "a second SQLite was not refused");
  sqlite3_free(error);
  check(ask(second, "SELECT ttl_version()").code, "the refused load left functions behind");
  memset(&other_api, 0, sizeof other_api);
  write_key(first, 2);
  close_database(second);
  close_database(first);
}

/* As for a key that only the host's connection has: all others read noise. */
static sqlite3_file *file_with_key;

static int read_with_key(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
  int code = real_methods(file)->xRead(file, bytes, size, offset);
  if (file_with_key && file != file_with_key) memset(bytes, 0xa5, (size_t)size);
  return code;
}

static void require_key(sqlite3_io_methods *methods) {
  methods->xRead = read_with_key;
}

static void check_encrypted_file(void) {
  patch_files(require_key);
  sqlite3 *db = open_host();
  must(db, "CREATE VIRTUAL TABLE w USING ttlstore(clock=wall)");
  sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file_with_key);
  expect_error(ask(db, "SELECT ttl_reaper(1, 'w')"), SQLITE_ERROR, "*encrypted*ttl_sweep*",
               "a reaper with no key");
  file_with_key = NULL;
  close_database(db);
}

static int tenth_of_january_1970(sqlite3_vfs *vfs, double *julian_days) {
  (void)vfs;
  *julian_days = 2440596.5;
  return SQLITE_OK;
}

static void check_first_version_vfs(void) {
  sqlite3_vfs old = *sqlite3_vfs_find(NULL);
  old.iVersion = 1;
  old.zName = "old";
  old.xCurrentTime = tenth_of_january_1970;
  sqlite3_vfs_register(&old, false);
  sqlite3 *db = open_database("file:old.db?vfs=old");
  expect(ask(db,
             "CREATE VIRTUAL TABLE w USING ttlstore(clock=wall);"
             "INSERT INTO w(key, ttl) VALUES (1, '1d'); SELECT date(expires, 'unixepoch') FROM w"),
         "1970-01-11", "the clock of a VFS with no xCurrentTimeInt64");
  close_database(db);
  sqlite3_vfs_unregister(&old);
}

static void check_single_threaded(void) {
  sqlite3_shutdown();
  sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
  sqlite3 *db = open_host();
  expect_error(
      ask(db, "CREATE VIRTUAL TABLE w USING ttlstore(clock=wall); SELECT ttl_reaper(1, 'w')"),
      SQLITE_ERROR, "*needs a thread-safe SQLite*", "a reaper with no mutexes");
  close_database(db);
}

#define NAMED(function) function, #function

void run_fixture(void) {
  /* The library keeps the first API table that it is given, so this has a process to itself. */
  use_library("tiny");
  check(!wait_for(spawn(refuse_old_sqlite, 0)), "an old SQLite was not refused");
  check_upset(NAMED(load_again));
  check_upset(NAMED(fail_to_close));
  check_upset(NAMED(fail_to_close_in_scan));
  check_upset(NAMED(reset_every_statement));
  check_upset(NAMED(reload_schema));
  check_closing(NAMED(close_database));
  check_closing(NAMED(close_as_zombie));
  check_closing(NAMED(finalize_all_and_close));
  check_closing(NAMED(close_twice));
  check_closing(NAMED(drop_modules_and_close));
  check_second_sqlite();
  check_first_version_vfs();
  check_encrypted_file();
  check_single_threaded();
}
