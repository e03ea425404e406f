#include "sql/declaration.h"

#include "host/access.h"
#include "host/program.h"
#include "host/statement.h"
#include "sql/plan.h"

#include <limits.h>

#define TEMP_DATABASE 1

/* A statement starts by checking the version of the schema that it was prepared with. */
static int schema_has_version(Connection *connection, const char *schema, int version, bool *has) {
  char *sql = sqlite3_mprintf("SELECT 1 FROM \"%w\".sqlite_master", schema);
  int loaded = 0,
      code = sql ? program_find(connection, sql, "Transaction", has, &loaded) : SQLITE_NOMEM;
  sqlite3_free(sql);
  *has = *has && loaded == version;
  return code;
}

static int reading_options(Link *link, void *unused) {
  (void)link, (void)unused;
  return SQLITE_OK;
}

/* A store that is locked or damaged must still connect, so that it can be dropped or reset. But
 * these failures may have rolled the transaction back, so the caller has to hear of them. */
static int if_grave(int code) {
  int kind = code & 0xff;
  return kind == SQLITE_NOMEM || kind == SQLITE_IOERR || kind == SQLITE_FULL ? code : SQLITE_OK;
}

static int learn_clock(Link *link) {
  int code = SQLITE_OK;
  if (!link_has_wall_clock(link) && !link->busy && !link->memory_id) {
    code = access_read(link, reading_options, NULL, false);
    link->doubted = true; /* The read may have used a schema that is about to be reloaded. */
  }
  link->connection->has_wall_clock |= link_has_wall_clock(link);
  return if_grave(code);
}

static int learn_own_clock(Table *table) {
  TRY(learn_clock(table->link));
  table->reads_dates = link_has_wall_clock(table->link);
  return SQLITE_OK;
}

/* Listing a connection's tables connects each of them, and so gives each store a link. */
static int learn_all_clocks(Table *table) {
  Connection *connection = table->connection;
  int64_t unused;
  Link *built_in = NULL;
  int code = link_find(connection, NULL, &built_in);
  if (built_in) code = learn_clock(built_in);
  link_release(built_in);
  if (!if_grave(code)) code = statement_ask(connection, &unused, "PRAGMA table_list");
  table->reads_dates = connection->has_wall_clock;
  return if_grave(code);
}

/*
 * SQLite connects a built-in table while it prepares a statement. If our own SQL then found the
 * schema out of date, SQLite 3.40 would free it under that statement. So this locks each database
 * from `first` to `last`, and learns the clocks only if every schema is current. Otherwise the
 * table keeps the wall clock's declaration, which compares rightly on either clock.
 */
static int learn_under_locks(Table *table, int first, int last) {
  Connection *connection = table->connection;
  const char *schema = first <= last ? sqlite3_db_name(connection->db, first) : NULL;
  if (!schema) return table->link ? learn_own_clock(table) : learn_all_clocks(table);
  if (first == TEMP_DATABASE) return learn_under_locks(table, first + 1, last);
  sqlite3_stmt *lock = NULL;
  bool is_current = false;
  int code = statement_prepare(connection, &lock, "PRAGMA \"%w\".schema_version", schema);
  if (!code && sqlite3_step(lock) != SQLITE_ROW) code = fail_as_sqlite_did(connection);
  if (!code)
    code = schema_has_version(connection, schema, sqlite3_column_int(lock, 0), &is_current);
  if (!code && is_current) code = learn_under_locks(table, first + 1, last);
  sqlite3_finalize(lock);
  return if_grave(code);
}

static int learn_declaration(Table *table) {
  const Link *link = table->link;
  table->reads_dates = true;
  if (link && (!link->is_built_in || link_has_wall_clock(link))) return learn_own_clock(table);
  if (link) return learn_under_locks(table, 0, 0);
  return table->connection->has_wall_clock ? SQLITE_OK : learn_under_locks(table, 0, INT_MAX);
}

int declaration_choose(Table *table) {
  sqlite3 *db = table->connection->db;
  bool was_in_transaction = !sqlite3_get_autocommit(db);
  int code = learn_declaration(table);
  /* SQLite does not pass on the failures of the tables that it connects in order to list them. */
  if (!code && was_in_transaction && sqlite3_get_autocommit(db))
    code = fail(table->connection, SQLITE_ABORT,
                "a store could not be read, and the transaction was rolled back");
  TRY(table_report(&table->base, code));
  if (table->link && !table->reads_dates) table->link->declared_manual = true;
  const Layout *layout = table->layout;
  return sqlite3_declare_vtab(db,
                              table->reads_dates ? layout->on_wall_clock : layout->on_manual_clock);
}

/* Registering a module again discards its table. SQLite would crash if it were preparing a
 * statement on that table, so a constructor that only connects must not do this. */
int declaration_add_wall_clock(Connection *connection) {
  connection->has_wall_clock = true;
  bool failed = history_register(connection) || backups_register(connection);
  return failed ? fail_for_memory(connection) : SQLITE_OK;
}

static int declare_again(Link *link) {
  Connection *connection = link->connection;
  sqlite3 *db = connection->db;
  TRY(declaration_add_wall_clock(connection));
  if (stores_register(connection)) return fail_for_memory(connection);
  /* This is SQLite's one way to reload the schema and have every statement prepared again. It also
   * turns the setting off, so the host's choice is put back. */
  int was_writable = 0;
  sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &was_writable);
  int code = sqlite3_exec(db, "PRAGMA writable_schema = RESET", NULL, NULL, NULL);
  if (code) code = fail_as_sqlite_did(connection);
  sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, was_writable, NULL);
  if (!code) link->declared_manual = false;
  return code;
}

int declaration_expect_wall_clock(Link *link) {
  return link->declared_manual ? declare_again(link) : SQLITE_OK;
}

int declaration_check(const Table *table, Link *link, int plan_flags) {
  if (table->reads_dates || !link_has_wall_clock(link) || !(plan_flags & PLAN_USES_TIME))
    return SQLITE_OK;
  TRY(declare_again(link));
  return fail(table->connection, SQLITE_ERROR,
              "this statement was prepared before '%q' was known to have clock=wall; run it again",
              link->name);
}
