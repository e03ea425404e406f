#include "statement.h"

#include "failure.h"

int statement_prepare(Connection *connection, sqlite3_stmt **statement, const char *format, ...) {
  if (*statement) return SQLITE_OK;
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!sql) return fail_for_memory(connection);
  int code =
      sqlite3_prepare_v3(connection->db, sql, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL);
  sqlite3_free(sql);
  return code ? fail_as_sqlite_did(connection) : SQLITE_OK;
}

int statement_run(Connection *connection, sqlite3_stmt *statement) {
  int code;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) continue;
  code = code == SQLITE_DONE ? SQLITE_OK : fail_as_sqlite_did(connection);
  sqlite3_reset(statement);
  return code;
}

void statement_finalize(Connection *connection, sqlite3_stmt **statement) {
  sqlite3_stmt *doomed = *statement, *listed = NULL;
  *statement = NULL;
  while (doomed && (listed = sqlite3_next_stmt(connection->db, listed)) && listed != doomed)
    continue;
  sqlite3_finalize(listed);
}
