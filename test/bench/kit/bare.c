#include "bare.h"

#include "data.h"
#include "run.h"

#include <stdlib.h>
#include <string.h>

enum { KEY, VALUE, TTL, NOW, FIRST_COLUMN = 2 };
enum { QUEUE_ROWS = 1000 };

typedef struct {
  sqlite3_vtab_cursor base;
  size_t rows_left;
} BareCursor;

typedef struct {
  sqlite3_vtab base;
  BareCursor cursor; // The benchmark opens one at a time.
  size_t keys, appended;
  sqlite3_stmt *append, *trim;
  char value[VALUE_BYTES];
} Bare;

static int bare_connect(sqlite3 *db, void *bare, int count, const char *const *arguments,
                        sqlite3_vtab **table, char **error) {
  (void)count, (void)arguments, (void)error;
  *table = bare;
  return sqlite3_declare_vtab(db, "CREATE TABLE x(key, value, ttl, now HIDDEN)");
}

static int bare_disconnect(sqlite3_vtab *table) {
  Bare *bare = (Bare *)table;
  sqlite3_finalize(bare->append);
  sqlite3_finalize(bare->trim);
  bare->append = bare->trim = NULL;
  return SQLITE_OK;
}

static int bare_plan(sqlite3_vtab *table, sqlite3_index_info *plan) {
  (void)table;
  for (int i = 0; i < plan->nConstraint; i++) {
    plan->aConstraintUsage[i].argvIndex = i + 1;
    plan->aConstraintUsage[i].omit = true;
  }
  return SQLITE_OK;
}

static int bare_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  *cursor = &((Bare *)table)->cursor.base;
  return SQLITE_OK;
}

static int bare_close(sqlite3_vtab_cursor *cursor) {
  (void)cursor;
  return SQLITE_OK;
}

static int bare_filter(sqlite3_vtab_cursor *cursor, int flags, const char *plan, int count,
                       sqlite3_value **arguments) {
  (void)flags, (void)plan, (void)arguments;
  ((BareCursor *)cursor)->rows_left = count > 1 ? 1 : ((Bare *)cursor->pVtab)->keys;
  return SQLITE_OK;
}

static int bare_next(sqlite3_vtab_cursor *cursor) {
  ((BareCursor *)cursor)->rows_left--;
  return SQLITE_OK;
}

static int bare_is_done(sqlite3_vtab_cursor *cursor) {
  return !((BareCursor *)cursor)->rows_left;
}

static int bare_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column) {
  (void)column;
  sqlite3_result_blob(context, ((Bare *)cursor->pVtab)->value, VALUE_BYTES, SQLITE_STATIC);
  return SQLITE_OK;
}

static void run_once(sqlite3_stmt *statement) {
  sql_step(statement);
  sql_reset(statement);
}

static int bare_update(sqlite3_vtab *table, int count, sqlite3_value **arguments,
                       sqlite3_int64 *rowid) {
  Bare *bare = (Bare *)table;
  char row[KEY_BYTES + VALUE_BYTES];
  (void)count;
  *rowid = 0;
  memcpy(row, sqlite3_value_blob(arguments[FIRST_COLUMN + KEY]), KEY_BYTES);
  memcpy(row + KEY_BYTES, sqlite3_value_blob(arguments[FIRST_COLUMN + VALUE]), VALUE_BYTES);
  sqlite3_bind_blob(bare->append, 1, row, sizeof row, SQLITE_STATIC);
  run_once(bare->append);
  if (bare->trim && ++bare->appended % QUEUE_ROWS == 0) run_once(bare->trim);
  return SQLITE_OK;
}

void bare_create(sqlite3 *db, const Layout *layout, size_t keys) {
  static const sqlite3_module MODULE = {.xCreate = bare_connect,
                                        .xConnect = bare_connect,
                                        .xBestIndex = bare_plan,
                                        .xDisconnect = bare_disconnect,
                                        .xDestroy = bare_disconnect,
                                        .xOpen = bare_open,
                                        .xClose = bare_close,
                                        .xFilter = bare_filter,
                                        .xNext = bare_next,
                                        .xEof = bare_is_done,
                                        .xColumn = bare_column,
                                        .xUpdate = bare_update};
  Bare *bare = resize(NULL, sizeof *bare);
  *bare = (Bare){.keys = keys};
  memcpy(bare->value, value_of(1, VALUE_BYTES), VALUE_BYTES);
  sqlite3_create_module_v2(db, "bare_module", &MODULE, bare, free);
  sql_exec(db, "CREATE TABLE queue(row); CREATE VIRTUAL TABLE %s.bare USING bare_module",
           layout->place == IN_TEMP ? "temp" : "main");
  bare->append = sql_prepare(db, "INSERT INTO queue VALUES (?)");
  if (!layout->history)
    bare->trim = sql_prepare(db, "DELETE FROM queue WHERE rowid < last_insert_rowid()");
}
