/* The SQL functions: their names and arguments, and the way from a call to its store. */
#ifndef TTLSTORE_SQL_FUNCTIONS_H
#define TTLSTORE_SQL_FUNCTIONS_H

#include "host/types.h"

int functions_register(Connection *connection);
/* Sets `*connection` to the state from an earlier load of this same release, if there was one. */
int functions_find_connection(sqlite3 *db, Connection **connection);

#endif
