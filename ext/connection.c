#include "connection.h"

#include "link.h"

#define UNIX_EPOCH_JULIAN_MS INT64_C(210866760000000)

Connection *connection_new(sqlite3 *db) {
  Connection *connection = sqlite3_malloc(sizeof *connection);
  if (connection) *connection = (Connection){.db = db, .references = 1, .naming = 1};
  return connection;
}

Connection *connection_retain(Connection *connection) {
  connection->references++;
  return connection;
}

void connection_release(void *pointer) {
  Connection *connection = pointer;
  if (--connection->references) return;
  while (connection->links) link_free(connection->links);
  sqlite3_free(connection->error);
  sqlite3_free(connection);
}

int64_t connection_time_ms(const Connection *connection) {
  if (connection->test_clock.is_set) return connection->test_clock.ms;
  sqlite3_vfs *vfs = NULL;
  sqlite3_int64 julian_ms = 0;
  sqlite3_file_control(connection->db, NULL, SQLITE_FCNTL_VFS_POINTER, &vfs);
  if (vfs->iVersion >= 2 && vfs->xCurrentTimeInt64) {
    vfs->xCurrentTimeInt64(vfs, &julian_ms);
  } else {
    double days = 0;
    vfs->xCurrentTime(vfs, &days);
    julian_ms = (sqlite3_int64)(days * 86400000);
  }
  return julian_ms - UNIX_EPOCH_JULIAN_MS;
}

/* Without memory for it there is no message, which is reported as SQLITE_NOMEM. */
static void set_message(Connection *connection, const char *start, const char *format,
                        va_list arguments) {
  char *rest = sqlite3_vmprintf(format, arguments);
  char *message = rest && start ? sqlite3_mprintf("%s%s", start, rest) : NULL;
  sqlite3_free(rest);
  sqlite3_free(connection->error);
  connection->error = message;
}

int fail(Connection *connection, int code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_message(connection, "ttlstore: ", format, arguments);
  va_end(arguments);
  return code;
}

int fail_for_memory(Connection *connection) {
  sqlite3_free(connection->error);
  connection->error = NULL;
  return SQLITE_NOMEM;
}

void fail_further(Connection *connection, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_message(connection, connection->error, format, arguments);
  va_end(arguments);
}

/* SQLite's own words stay as they are: programs look for "database is locked". */
int fail_as_sqlite_did(Connection *connection) {
  int code = sqlite3_extended_errcode(connection->db);
  sqlite3_free(connection->error);
  connection->error = sqlite3_mprintf("%s", sqlite3_errmsg(connection->db));
  return code ? code : SQLITE_ERROR;
}

int report_to_table(Connection *connection, sqlite3_vtab *table, int code) {
  if (!code) return SQLITE_OK;
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = connection->error;
  connection->error = NULL;
  return table->zErrMsg ? code : SQLITE_NOMEM;
}

void report_to_function(Connection *connection, sqlite3_context *context, int code) {
  if (!code) return;
  if (code == SQLITE_NOMEM || !connection->error) {
    sqlite3_result_error_nomem(context);
  } else {
    sqlite3_result_error(context, connection->error, -1);
    sqlite3_result_error_code(context, code);
  }
  sqlite3_free(connection->error);
  connection->error = NULL;
}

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
