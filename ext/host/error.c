#include "host/error.h"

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
  return code;
}

int report_to_table(Connection *connection, sqlite3_vtab *table, int code) {
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = connection->error;
  connection->error = NULL;
  return table->zErrMsg ? code : SQLITE_NOMEM;
}

void report_to_function(Connection *connection, sqlite3_context *context, int code) {
  if (code == SQLITE_NOMEM || !connection->error) {
    sqlite3_result_error_nomem(context);
  } else {
    sqlite3_result_error(context, connection->error, -1);
    sqlite3_result_error_code(context, code);
  }
  sqlite3_free(connection->error);
  connection->error = NULL;
}
