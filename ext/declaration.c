#include "declaration.h"

#include "access.h"
#include "plan.h"
#include "statement.h"

static int reading_options(Link *link, void *unused) {
  (void)link, (void)unused;
  return SQLITE_OK;
}

/* A store that cannot be read now must still connect, so that it can be dropped or reset. If its
 * clock was guessed wrongly, declaration_check() finds out. */
static int learn_clock(Link *link) {
  if (link_has_wall_clock(link) || link->busy || link->memory_id) return SQLITE_OK;
  return access_read(link, reading_options, NULL, false) == SQLITE_NOMEM ? SQLITE_NOMEM : SQLITE_OK;
}

/* Listing a connection's tables connects each of them, and so each store shows its clock. */
static int learn_all_clocks(Connection *connection) {
  if (connection->has_wall_clock) return SQLITE_OK;
  Link *built_in = NULL;
  int code = link_find(connection, NULL, &built_in);
  link_release(built_in);
  int64_t unused;
  if (code != SQLITE_NOMEM) code = statement_ask(connection, &unused, "PRAGMA table_list");
  return code == SQLITE_NOMEM ? code : SQLITE_OK;
}

int declaration_choose(Table *table) {
  Connection *connection = table->connection;
  TRY(table->link ? learn_clock(table->link) : learn_all_clocks(connection));
  table->reads_dates = table->link ? link_has_wall_clock(table->link) : connection->has_wall_clock;
  connection->has_wall_clock |= table->reads_dates;
  if (table->link && !table->reads_dates) table->link->declared_manual = true;
  const Layout *layout = table->layout;
  return sqlite3_declare_vtab(connection->db,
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
