/* The SQL functions. */
#ifndef TTLSTORE_FUNCTIONS_H
#define TTLSTORE_FUNCTIONS_H

#include "host/connection.h"

int functions_register(Connection *connection);
/* Sets `*connection` to the state from an earlier load of this same release, if there was one. */
int functions_find_connection(sqlite3 *db, Connection **connection);

#endif
