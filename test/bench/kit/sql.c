#include "sql.h"

#include "run.h"

#include <stdarg.h>
#include <stdio.h>
#include <xxhash.h>

enum { BUSY_TIMEOUT_MS = 60000 };

static void check(sqlite3 *db, int code, const char *what) {
  if (code != SQLITE_OK) fail("%s: %s", what, sqlite3_errmsg(db));
}

sqlite3 *sql_open(const char *path, bool load_ttlstore) {
  sqlite3 *db;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  int code = sqlite3_open_v2(path, &db, flags, NULL);
  check(db, code, path);
  sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
  if (load_ttlstore) {
    char *error = NULL;
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, NULL);
    if (sqlite3_load_extension(db, settings.library, NULL, &error) != SQLITE_OK) fail("%s", error);
  }
  return db;
}

void sql_close(sqlite3 *db) {
  check(db, sqlite3_close(db), "close");
}

void sql_remove(const char *path) {
  static const char *const SUFFIXES[] = {"", "-wal", "-shm", NULL};
  for (const char *const *suffix = SUFFIXES; *suffix; suffix++)
    remove(text_of("%s%s", path, *suffix).text);
}

void sql_copy(const char *from, const char *to) {
  sql_remove(to);
  sqlite3 *source = sql_open(from, false), *copy = sql_open(to, false);
  sqlite3_backup *backup = sqlite3_backup_init(copy, "main", source, "main");
  if (!backup || sqlite3_backup_step(backup, -1) != SQLITE_DONE) fail("cannot copy %s", from);
  check(copy, sqlite3_backup_finish(backup), to);
  sql_close(source);
  sql_close(copy);
}

void sql_exec(sqlite3 *db, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  check(db, sqlite3_exec(db, sql, NULL, NULL, NULL), sql);
  sqlite3_free(sql);
}

sqlite3_stmt *sql_prepare(sqlite3 *db, const char *sql) {
  sqlite3_stmt *statement;
  check(db, sqlite3_prepare_v2(db, sql, -1, &statement, NULL), sql);
  return statement;
}

bool sql_step(sqlite3_stmt *statement) {
  int code = sqlite3_step(statement);
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    check(sqlite3_db_handle(statement), code, sqlite3_sql(statement));
  return code == SQLITE_ROW;
}

void sql_reset(sqlite3_stmt *statement) {
  int code = sqlite3_reset(statement);
  if (code != SQLITE_OK) check(sqlite3_db_handle(statement), code, sqlite3_sql(statement));
}

int64_t sql_integer(sqlite3 *db, const char *sql) {
  sqlite3_stmt *statement = sql_prepare(db, sql);
  if (!sql_step(statement)) fail("%s: no row", sql);
  int64_t result = sqlite3_column_int64(statement, 0);
  sqlite3_finalize(statement);
  return result;
}

static uint64_t digest_column(sqlite3_stmt *statement, int column, uint64_t seed) {
  int type = sqlite3_column_type(statement, column);
  seed += (uint64_t)type;
  if (type == SQLITE_INTEGER) {
    int64_t number = sqlite3_column_int64(statement, column);
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
  }
  const void *bytes = sqlite3_column_blob(statement, column);
  return XXH3_64bits_withSeed(bytes, (size_t)sqlite3_column_bytes(statement, column), seed);
}

uint64_t sql_digest(sqlite3_stmt *statement) {
  uint64_t digest = 0;
  while (sql_step(statement)) {
    uint64_t row = 0;
    for (int column = 0; column < sqlite3_column_count(statement); column++)
      row = digest_column(statement, column, row);
    digest += row;
  }
  sql_reset(statement);
  return digest;
}

uint64_t sql_script(sqlite3 *db, const char *script, int64_t time) {
  uint64_t digest = 0;
  while (script && *script) {
    sqlite3_stmt *statement;
    const char *sql = script;
    check(db, sqlite3_prepare_v2(db, sql, -1, &statement, &script), sql);
    if (sqlite3_bind_parameter_count(statement)) sqlite3_bind_int64(statement, 2, time);
    digest += sql_digest(statement);
    sqlite3_finalize(statement);
  }
  return digest;
}
