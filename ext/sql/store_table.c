#include "sql/store_table.h"

#include "host/access.h"
#include "host/ddl.h"
#include "host/handle.h"
#include "host/txn.h"
#include "sql/columns.h"
#include "sql/declaration.h"
#include "sql/options.h"
#include "sql/plan.h"
#include "sql/session.h"
#include "sql/stats.h"
#include "sql/trust.h"
#include "sql/update.h"
#include "sql/vtab.h"
#include "sql/vtab_cursor.h"

static StoreHandle *store_table_handle(sqlite3_vtab *table) {
  return ((Vtab *)table)->handle;
}

/* ---- Creating and connecting ---- */

/* The arguments are the module's name, the schema, the table's name, and then the options. */
static int store_table_open_store(Connection *connection, int argc, const char *const *argv,
                                  StoreHandle **handle) {
  TtlOptions options;
  bool is_new;
  TRY(options_parse(connection, argc - 3, argv + 3, &options));
  TRY(ddl_connect(connection, argv[1], argv[2], &options, handle, &is_new));
  return is_new && options.wall_clock ? declaration_add_wall_clock(connection) : SQLITE_OK;
}

static int store_table_connect(sqlite3 *db, void *state, int argc, const char *const *argv,
                               sqlite3_vtab **result, char **error) {
  Connection *connection = state;
  sqlite3_vtab *base;
  sqlite3_vtab_config(db, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
  TRY(vtab_new(connection, &columns_of_store, &base));
  int code =
      vtab_report(base, store_table_open_store(connection, argc, argv, &((Vtab *)base)->handle));
  if (!code) code = declaration_choose((Vtab *)base);
  if (code) {
    vtab_abandon(base, error);
    return code;
  }
  *result = base;
  return SQLITE_OK;
}

static int store_table_disconnect(sqlite3_vtab *table) {
  ddl_disconnect(store_table_handle(table), table);
  vtab_cursor_free(((Vtab *)table)->spare);
  return vtab_free(table);
}

static int store_table_destroy(sqlite3_vtab *table) {
  TRY(vtab_report(table, ddl_drop(store_table_handle(table))));
  return store_table_disconnect(table);
}

static int store_table_rename(sqlite3_vtab *table, const char *name) {
  return vtab_report(table, ddl_rename(store_table_handle(table), name));
}

static int store_table_integrity(sqlite3_vtab *table, const char *schema, const char *name,
                                 int quick, char **damage) {
  (void)schema, (void)name, (void)quick;
  return vtab_report(table, stats_check(store_table_handle(table), damage));
}

/* ---- Reading and writing ---- */

/* Any schema can name the built-in table, unlike the others. */
static int store_table_check_caller(sqlite3_vtab *table) {
  StoreHandle *handle = store_table_handle(table);
  return handle_is_built_in(handle) ? vtab_report(table, trust_check(handle)) : SQLITE_OK;
}

static int store_table_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  TRY(store_table_check_caller(table));
  return vtab_cursor_open(table, cursor);
}

static int store_table_update(sqlite3_vtab *table, int argc, sqlite3_value **argv,
                              sqlite3_int64 *rowid) {
  TRY(store_table_check_caller(table));
  return update_row(table, argc, argv, rowid);
}

/* ---- Transactions ---- */

static int store_table_begin(sqlite3_vtab *table) {
  return vtab_report(table, txn_begin(store_table_handle(table), table));
}

static int store_table_sync(sqlite3_vtab *table) {
  TRY(vtab_report(table, access_before_commit(store_table_handle(table))));
  return vtab_report(table, txn_sync(store_table_handle(table), table));
}

static int store_table_commit(sqlite3_vtab *table) {
  txn_commit(store_table_handle(table), table);
  return SQLITE_OK;
}

static int store_table_rollback(sqlite3_vtab *table) {
  txn_rollback(store_table_handle(table), table);
  return SQLITE_OK;
}

static int store_table_savepoint(sqlite3_vtab *table, int level) {
  return vtab_report(table, txn_savepoint(store_table_handle(table), table, level));
}

static int store_table_release(sqlite3_vtab *table, int level) {
  txn_release(store_table_handle(table), table, level);
  return SQLITE_OK;
}

static int store_table_rollback_to(sqlite3_vtab *table, int level) {
  txn_rollback_to(store_table_handle(table), table, level);
  return SQLITE_OK;
}

int store_table_register(Connection *connection) {
  /* SQLite 3.44 added xIntegrity at the end. With older headers it goes just after the structure,
   * where newer hosts look for it and older ones do not. */
  static const struct {
    sqlite3_module methods;
    int (*integrity)(sqlite3_vtab *, const char *, const char *, int, char **);
  } module = {{
                  .iVersion = 4,
                  .xCreate = store_table_connect,
                  .xConnect = store_table_connect,
                  .xBestIndex = plan_query,
                  .xDisconnect = store_table_disconnect,
                  .xDestroy = store_table_destroy,
                  .xOpen = store_table_open,
                  .xClose = vtab_cursor_close,
                  .xFilter = vtab_cursor_filter,
                  .xNext = vtab_cursor_next,
                  .xEof = vtab_cursor_eof,
                  .xColumn = vtab_cursor_column,
                  .xUpdate = store_table_update,
                  .xBegin = store_table_begin,
                  .xSync = store_table_sync,
                  .xCommit = store_table_commit,
                  .xRollback = store_table_rollback,
                  .xRename = store_table_rename,
                  .xSavepoint = store_table_savepoint,
                  .xRelease = store_table_release,
                  .xRollbackTo = store_table_rollback_to,
                  .xShadowName = ddl_is_shadow_suffix,
#if SQLITE_VERSION_NUMBER >= 3044000
                  .xIntegrity = store_table_integrity,
#endif
              },
              store_table_integrity};
  return session_add_module(connection, "ttlstore", &module.methods);
}
