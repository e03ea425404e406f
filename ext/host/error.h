/*
 * Error messages. Functions in ext/ return SQLite result codes, and one that fails leaves its
 * message with the connection, for the callback that SQLite called to hand over.
 */
#ifndef TTLSTORE_FAILURE_H
#define TTLSTORE_FAILURE_H

#include "host/connection.h"

/* Each sets the message, which gets "ttlstore: " before it, and returns the code. */
int fail(Connection *connection, int code, const char *format, ...);
int fail_as_sqlite_did(Connection *connection);
int fail_for_memory(Connection *connection);
/* Adds to the message. */
void fail_further(Connection *connection, const char *format, ...);

/* Each hands the message of a failure over. */
int report_to_table(Connection *connection, sqlite3_vtab *table, int code);
void report_to_function(Connection *connection, sqlite3_context *context, int code);

#endif
