#include "caller.h"

#include "failure.h"
#include "statement.h"

enum { EXPLAINED_ADDRESS, EXPLAINED_OPCODE };

/* A statement that waits at one of its rows is not the one that is running. */
static bool is_running_writer(sqlite3_stmt *statement) {
  return sqlite3_stmt_busy(statement) && !sqlite3_stmt_readonly(statement) &&
         !sqlite3_data_count(statement);
}

/* Tells a statement that writes a virtual table from one whose trigger does. EXPLAIN lists the
 * statement's own program first, and then each trigger's from address 0 again. */
static int find_own_virtual_write(Connection *connection, sqlite3_stmt *statement, bool *found) {
  sqlite3_stmt *program = NULL;
  TRY(statement_prepare(connection, &program, "EXPLAIN %s", sqlite3_sql(statement)));
  for (int address = 0; !*found && sqlite3_step(program) == SQLITE_ROW &&
                        sqlite3_column_int(program, EXPLAINED_ADDRESS) == address;
       address++) {
    const char *opcode = (const char *)sqlite3_column_text(program, EXPLAINED_OPCODE);
    *found = !sqlite3_stricmp(opcode, "VUpdate");
  }
  return sqlite3_finalize(program) ? fail_as_sqlite_did(connection) : SQLITE_OK;
}

/* Looks among the running statements that give at least `columns` columns. */
static int find_direct_write(Connection *connection, int columns, bool *found) {
  *found = false;
  for (sqlite3_stmt *statement = NULL;
       !*found && (statement = sqlite3_next_stmt(connection->db, statement));) {
    if (is_running_writer(statement) && sqlite3_column_count(statement) >= columns)
      TRY(find_own_virtual_write(connection, statement, found));
  }
  return SQLITE_OK;
}

int refuse_trigger(const Link *link, const char *op) {
  bool is_direct;
  TRY(find_direct_write(link->connection, 0, &is_direct));
  if (is_direct) return SQLITE_OK;
  return fail(link->connection, SQLITE_ERROR,
              "a trigger cannot use op '%s'; run it from the program's own SQL", op);
}

int refuse_false_returning(const Link *link) {
  Connection *connection = link->connection;
  if (sqlite3_vtab_on_conflict(connection->db) != SQLITE_IGNORE) return SQLITE_OK;
  bool is_returned;
  TRY(find_direct_write(connection, 1, &is_returned));
  if (!is_returned) return SQLITE_OK;
  return fail(
      connection, SQLITE_ERROR,
      "the key is live in '%q', but RETURNING would report the ignored row as inserted; use "
      "ttl_add, which gives 1 or 0, or leave RETURNING out and read changes()",
      link->name);
}
