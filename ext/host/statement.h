/* The extension's own SQL statements. */
#ifndef TTLSTORE_STATEMENT_H
#define TTLSTORE_STATEMENT_H

#include "host/connection.h"

/* Prepares `*statement` unless it already is. The format is sqlite3_mprintf()'s. */
int statement_prepare(Connection *connection, sqlite3_stmt **statement, const char *format, ...);
/* Steps to the end and resets. */
int statement_run(Connection *connection, sqlite3_stmt *statement);
/* Prepares and runs a query, and gives the first column of its first row, or 0 if it has none. */
int statement_ask(Connection *connection, int64_t *answer, const char *format, ...);
/* Whether a pragma that gives a word gives this one. False if it cannot be asked. */
bool statement_pragma_is(Connection *connection, const char *schema, const char *pragma,
                         const char *expected);
/* Accepts one that the host has finalized, as some do with all of them before closing. */
void statement_finalize(Connection *connection, sqlite3_stmt **statement);

#endif
