#include "host/error.h"

#include "host/private.h"

char *error_take(Connection *connection) {
  char *message = connection->error;
  connection->error = NULL;
  return message;
}

void error_put(Connection *connection, char *message) {
  sqlite3_free(connection->error);
  connection->error = message;
}

/* Without memory for it there is no message, which is reported as SQLITE_NOMEM. */
static void error_format(Connection *connection, const char *start, const char *format,
                         va_list arguments) {
  char *rest = sqlite3_vmprintf(format, arguments);
  error_put(connection, rest && start ? sqlite3_mprintf("%s%s", start, rest) : NULL);
  sqlite3_free(rest);
}

int error_raise(Connection *connection, int code, const char *format, ...) {
  TTL_ASSERT(code != SQLITE_OK);
  va_list arguments;
  va_start(arguments, format);
  error_format(connection, "ttlstore: ", format, arguments);
  va_end(arguments);
  return code;
}

/* SQLite's own words stay as they are, since programs look for "database is locked". */
int error_from_sqlite(Connection *connection) {
  int code = sqlite3_extended_errcode(connection->db);
  error_put(connection, sqlite3_mprintf("%s", sqlite3_errmsg(connection->db)));
  return code;
}

int error_no_memory(Connection *connection) {
  error_put(connection, NULL);
  return SQLITE_NOMEM;
}

void error_append(Connection *connection, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_format(connection, connection->error, format, arguments);
  va_end(arguments);
}

int error_give_to_table(Connection *connection, sqlite3_vtab *table, int code) {
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = error_take(connection);
  return table->zErrMsg ? code : SQLITE_NOMEM;
}

void error_give_to_function(Connection *connection, sqlite3_context *context, int code) {
  if (code == SQLITE_NOMEM || !connection->error) {
    sqlite3_result_error_nomem(context);
  } else {
    sqlite3_result_error(context, connection->error, -1);
    sqlite3_result_error_code(context, code);
  }
  error_put(connection, NULL);
}
