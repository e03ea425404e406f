#include "host/statement.h"

#include "host/error.h"
#include "host/private.h"

static int statement_compile(Connection *connection, sqlite3_stmt **statement, const char *format,
                             va_list arguments) {
  char *sql = sqlite3_vmprintf(format, arguments);
  if (!sql) return error_no_memory(connection);
  connection->own_sql_depth++;
  int code =
      sqlite3_prepare_v3(connection->db, sql, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL);
  connection->own_sql_depth--;
  sqlite3_free(sql);
  return code ? error_from_sqlite(connection) : SQLITE_OK;
}

int statement_prepare(Connection *connection, sqlite3_stmt **statement, const char *format, ...) {
  if (*statement) return SQLITE_OK;
  va_list arguments;
  va_start(arguments, format);
  int code = statement_compile(connection, statement, format, arguments);
  va_end(arguments);
  return code;
}

int statement_run(Connection *connection, sqlite3_stmt *statement) {
  int code;
  connection->own_sql_depth++;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) continue;
  connection->own_sql_depth--;
  code = code == SQLITE_DONE ? SQLITE_OK : error_from_sqlite(connection);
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

int statement_execute(Connection *connection, const char *format, ...) {
  sqlite3_stmt *statement = NULL;
  va_list arguments;
  va_start(arguments, format);
  int code = statement_compile(connection, &statement, format, arguments);
  va_end(arguments);
  if (!code) code = statement_run(connection, statement);
  sqlite3_finalize(statement);
  return code;
}

int statement_ask(Connection *connection, int64_t *answer, const char *format, ...) {
  sqlite3_stmt *query = NULL;
  va_list arguments;
  va_start(arguments, format);
  int code = statement_compile(connection, &query, format, arguments);
  va_end(arguments);
  *answer = 0;
  if (code) return code;
  int step = sqlite3_step(query);
  if (step == SQLITE_ROW) *answer = sqlite3_column_int64(query, 0);
  if (step != SQLITE_ROW && step != SQLITE_DONE) code = error_from_sqlite(connection);
  sqlite3_finalize(query);
  return code;
}

int statement_pragma_is(Connection *connection, const char *schema, const char *pragma,
                        const char *expected, bool *is) {
  sqlite3_stmt *query = NULL;
  TRY(statement_prepare(connection, &query, "PRAGMA \"%w\".%s", schema, pragma));
  int step = sqlite3_step(query);
  const char *word = step == SQLITE_ROW ? (const char *)sqlite3_column_text(query, 0) : NULL;
  *is = !sqlite3_stricmp(word, expected);
  int code = word || step == SQLITE_DONE ? SQLITE_OK : error_from_sqlite(connection);
  sqlite3_finalize(query);
  return code;
}

bool statement_set_close_hook(Connection *connection) {
  if (connection->has_close_hook) return true;
  /* Naming the table is enough to connect it, though the statement then fails to prepare. */
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(connection->db, "SELECT 1 FROM main." CLOSE_HOOK_TABLE, -1, &statement, NULL);
  sqlite3_finalize(statement);
  return connection->has_close_hook;
}
