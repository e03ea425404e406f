/* The ttlstore module: SQLite's methods for a store's table, from its creation to its end. */
#ifndef TTLSTORE_SQL_STORE_TABLE_H
#define TTLSTORE_SQL_STORE_TABLE_H

#include "host/types.h"

int store_table_register(Connection *connection);

#endif
