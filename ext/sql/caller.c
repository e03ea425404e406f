#include "sql/caller.h"

#include "host/error.h"
#include "host/program.h"

/* A statement that waits at one of its rows is not the one that is running. */
static bool is_running_writer(sqlite3_stmt *statement) {
  return sqlite3_stmt_busy(statement) && !sqlite3_stmt_readonly(statement) &&
         !sqlite3_data_count(statement);
}

/* Finds whether a running statement of at least `columns` columns writes a virtual table itself,
 * rather than through a trigger. */
static int find_direct_write(Connection *connection, int columns, bool *found) {
  *found = false;
  for (sqlite3_stmt *statement = NULL;
       !*found && (statement = sqlite3_next_stmt(connection->db, statement));) {
    if (is_running_writer(statement) && sqlite3_column_count(statement) >= columns)
      TRY(program_find(connection, sqlite3_sql(statement), "VUpdate", found, NULL));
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
