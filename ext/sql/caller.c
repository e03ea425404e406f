#include "sql/caller.h"

#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/program.h"

/* A statement that waits at one of its rows is not the one that is running. */
static bool caller_is_running_writer(sqlite3_stmt *statement) {
  return sqlite3_stmt_busy(statement) && !sqlite3_stmt_readonly(statement) &&
         !sqlite3_data_count(statement);
}

/* Finds whether a running statement of at least `columns` columns writes a virtual table itself,
 * rather than through a trigger. */
static int caller_find_direct_write(Connection *connection, int columns, bool *found) {
  *found = false;
  for (sqlite3_stmt *statement = NULL;
       !*found && (statement = sqlite3_next_stmt(connection_db(connection), statement));) {
    if (caller_is_running_writer(statement) && sqlite3_column_count(statement) >= columns)
      TRY(program_find(connection, sqlite3_sql(statement), "VUpdate", found, NULL));
  }
  return SQLITE_OK;
}

int caller_refuse_trigger(const StoreHandle *handle, const char *op) {
  bool is_direct;
  TRY(caller_find_direct_write(handle_connection(handle), 0, &is_direct));
  if (is_direct) return SQLITE_OK;
  return error_raise(handle_connection(handle), SQLITE_ERROR,
                     "a trigger cannot use op '%s'; run it from the program's own SQL", op);
}

int caller_refuse_false_returning(const StoreHandle *handle) {
  Connection *connection = handle_connection(handle);
  if (sqlite3_vtab_on_conflict(connection_db(connection)) != SQLITE_IGNORE) return SQLITE_OK;
  bool is_returned;
  TRY(caller_find_direct_write(connection, 1, &is_returned));
  if (!is_returned) return SQLITE_OK;
  return error_raise(
      connection, SQLITE_ERROR,
      "the key is live in '%q', but RETURNING would report the ignored row as inserted; use "
      "ttl_add, which gives 1 or 0, or leave RETURNING out and read changes()",
      handle_name(handle));
}
