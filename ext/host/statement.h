/* Preparing and running the extension's own SQL. Every format here is sqlite3_mprintf()'s. */
#ifndef TTLSTORE_HOST_STATEMENT_H
#define TTLSTORE_HOST_STATEMENT_H

#include "host/types.h"

/* The empty table of host/close_hook.h. */
#define CLOSE_HOOK_TABLE "ttlstore_anchor"

/* Prepares `*statement`, unless it already is. */
int statement_prepare(Connection *connection, sqlite3_stmt **statement, const char *format, ...);
/* Steps the statement to its end, and resets it. */
int statement_run(Connection *connection, sqlite3_stmt *statement);
/* Finalizes `*statement` and sets it to NULL. It accepts one that the host has already finalized,
 * as some hosts do with all of a connection's statements before they close it. */
void statement_finalize(Connection *connection, sqlite3_stmt **statement);

/* Prepares, runs and finalizes one statement. */
int statement_execute(Connection *connection, const char *format, ...);
/* Does the same, and gives the first column of the first row, or 0 if there is no row. */
int statement_ask(Connection *connection, int64_t *answer, const char *format, ...);
/* Tells whether a pragma gives the expected word. */
int statement_pragma_is(Connection *connection, const char *schema, const char *pragma,
                        const char *expected, bool *is);

/* Sets the close hook, and tells whether that worked. Only then may a statement that names a store
 * be kept. */
bool statement_set_close_hook(Connection *connection);

#endif
