/*
 * Error messages. A function that fails leaves its message with the connection and returns a code.
 * The callback that SQLite called then hands the message over.
 */
#ifndef TTLSTORE_HOST_ERROR_H
#define TTLSTORE_HOST_ERROR_H

#include "host/types.h"

/* Sets the message, with "ttlstore: " before it, and returns the code. The format is
 * sqlite3_mprintf()'s. */
int error_raise(Connection *connection, int code, const char *format, ...);
/* Adopts the message and code of the SQLite call that has just failed. */
int error_from_sqlite(Connection *connection);
int error_no_memory(Connection *connection);
void error_append(Connection *connection, const char *format, ...);

/* Removes the message, which the caller frees. It is NULL if memory ran out. */
char *error_take(Connection *connection);
/* Replaces the message with one from error_take(), and takes that over. */
void error_put(Connection *connection, char *message);

/* Each hands the message of a failure to SQLite. */
int error_give_to_table(Connection *connection, sqlite3_vtab *table, int code);
void error_give_to_function(Connection *connection, sqlite3_context *context, int code);

#endif
