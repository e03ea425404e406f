#include "sql/declaration.h"

#include "host/access.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/program.h"
#include "host/registry.h"
#include "host/statement.h"
#include "sql/columns.h"
#include "sql/plan.h"
#include "sql/session.h"
#include "sql/vtab.h"

#include <limits.h>

#define TEMP_DATABASE 1

/* A statement starts by checking the version of the schema that it was prepared with. */
static int declaration_schema_has_version(Connection *connection, const char *schema, int version,
                                          bool *has) {
  char *sql = sqlite3_mprintf("SELECT 1 FROM \"%w\".sqlite_master", schema);
  int loaded = 0,
      code = sql ? program_find(connection, sql, "Transaction", has, &loaded) : SQLITE_NOMEM;
  sqlite3_free(sql);
  *has = *has && loaded == version;
  return code;
}

static int declaration_read_nothing(StoreHandle *handle, void *unused) {
  (void)handle, (void)unused;
  return SQLITE_OK;
}

/* A store that is locked or damaged must still connect, so that it can be dropped or reset. But
 * these failures may have rolled the transaction back, so the caller has to hear of them. */
static int declaration_if_grave(int code) {
  int kind = code & 0xff;
  return kind == SQLITE_NOMEM || kind == SQLITE_IOERR || kind == SQLITE_FULL ? code : SQLITE_OK;
}

static int declaration_learn_clock(StoreHandle *handle) {
  int code = SQLITE_OK;
  if (!handle_has_wall_clock(handle) && !handle_is_busy(handle) && !handle_is_in_temp(handle)) {
    code = access_read(handle, declaration_read_nothing, NULL, false);
    access_doubt(handle); /* The read may have used a schema that is about to be reloaded. */
  }
  session_of(handle_connection(handle))->has_wall_clock |= handle_has_wall_clock(handle);
  return declaration_if_grave(code);
}

static int declaration_learn_own_clock(Vtab *table) {
  TRY(declaration_learn_clock(table->handle));
  table->reads_dates = handle_has_wall_clock(table->handle);
  return SQLITE_OK;
}

/* Listing a connection's tables connects each of them, and so gives each store a handle. */
static int declaration_learn_all_clocks(Vtab *table) {
  Connection *connection = table->connection;
  int64_t unused;
  StoreHandle *built_in = NULL;
  int code = registry_find(connection, NULL, &built_in);
  if (built_in) code = declaration_learn_clock(built_in);
  registry_release(built_in);
  if (!declaration_if_grave(code)) code = statement_ask(connection, &unused, "PRAGMA table_list");
  table->reads_dates = session_of(connection)->has_wall_clock;
  return declaration_if_grave(code);
}

/*
 * SQLite connects a built-in table while it prepares a statement. If our own SQL then found the
 * schema out of date, SQLite 3.40 would free it under that statement. So this locks each database
 * from `first` to `last`, and learns the clocks only if every schema is current. Otherwise the
 * table keeps the wall clock's declaration, which compares rightly on either clock.
 */
static int declaration_learn_under_locks(Vtab *table, int first, int last) {
  Connection *connection = table->connection;
  const char *schema = first <= last ? sqlite3_db_name(connection_db(connection), first) : NULL;
  if (!schema)
    return table->handle ? declaration_learn_own_clock(table) : declaration_learn_all_clocks(table);
  if (first == TEMP_DATABASE) return declaration_learn_under_locks(table, first + 1, last);
  sqlite3_stmt *lock = NULL;
  bool is_current = false;
  int code = statement_prepare(connection, &lock, "PRAGMA \"%w\".schema_version", schema);
  if (!code && sqlite3_step(lock) != SQLITE_ROW) code = error_from_sqlite(connection);
  if (!code)
    code = declaration_schema_has_version(connection, schema, sqlite3_column_int(lock, 0),
                                          &is_current);
  if (!code && is_current) code = declaration_learn_under_locks(table, first + 1, last);
  sqlite3_finalize(lock);
  return declaration_if_grave(code);
}

static int declaration_learn(Vtab *table) {
  const StoreHandle *handle = table->handle;
  table->reads_dates = true;
  if (handle && (!handle_is_built_in(handle) || handle_has_wall_clock(handle)))
    return declaration_learn_own_clock(table);
  if (handle) return declaration_learn_under_locks(table, 0, 0);
  return session_of(table->connection)->has_wall_clock
             ? SQLITE_OK
             : declaration_learn_under_locks(table, 0, INT_MAX);
}

int declaration_choose(Vtab *table) {
  sqlite3 *db = connection_db(table->connection);
  bool was_in_transaction = !sqlite3_get_autocommit(db);
  int code = declaration_learn(table);
  /* SQLite does not pass on the failures of the tables that it connects in order to list them. */
  if (!code && was_in_transaction && sqlite3_get_autocommit(db))
    code = error_raise(table->connection, SQLITE_ABORT,
                       "a store could not be read, and the transaction was rolled back");
  TRY(vtab_report(&table->base, code));
  if (table->handle && !table->reads_dates) session_of_store(table->handle)->declared_manual = true;
  const VtabLayout *layout = table->layout;
  return sqlite3_declare_vtab(db,
                              table->reads_dates ? layout->on_wall_clock : layout->on_manual_clock);
}

int declaration_new_table(Connection *connection, const VtabLayout *layout, sqlite3_vtab **result,
                          char **error) {
  TRY(vtab_new(connection, layout, result));
  int code = declaration_choose((Vtab *)*result);
  if (code) vtab_abandon(*result, error);
  return code;
}

/* Registering a module again discards its table. SQLite would crash if it were preparing a
 * statement on that table, so a constructor that only connects must not do this. */
int declaration_add_wall_clock(Connection *connection) {
  session_of(connection)->has_wall_clock = true;
  return session_reload_modules(connection, false) ? error_no_memory(connection) : SQLITE_OK;
}

static int declaration_renew(StoreHandle *handle) {
  Connection *connection = handle_connection(handle);
  sqlite3 *db = connection_db(connection);
  session_of(connection)->has_wall_clock = true;
  if (session_reload_modules(connection, true)) return error_no_memory(connection);
  /* This is SQLite's one way to reload the schema and have every statement prepared again. It also
   * turns the setting off, so the host's choice is put back. */
  int was_writable = 0;
  sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &was_writable);
  int code = sqlite3_exec(db, "PRAGMA writable_schema = RESET", NULL, NULL, NULL);
  if (code) code = error_from_sqlite(connection);
  sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, was_writable, NULL);
  if (!code) session_of_store(handle)->declared_manual = false;
  return code;
}

int declaration_expect_wall_clock(StoreHandle *handle) {
  return session_of_store(handle)->declared_manual ? declaration_renew(handle) : SQLITE_OK;
}

int declaration_check(const Vtab *table, StoreHandle *handle, int plan_flags) {
  if (table->reads_dates || !handle_has_wall_clock(handle) || !(plan_flags & PLAN_USES_TIME))
    return SQLITE_OK;
  TRY(declaration_renew(handle));
  return error_raise(
      table->connection, SQLITE_ERROR,
      "this statement was prepared before '%q' was known to have clock=wall; run it again",
      handle_name(handle));
}
