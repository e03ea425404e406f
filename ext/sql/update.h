/* INSERT, UPDATE and DELETE on a store's table. */
#ifndef TTLSTORE_SQL_UPDATE_H
#define TTLSTORE_SQL_UPDATE_H

#include "host/types.h"

int update_row(sqlite3_vtab *table, int argc, sqlite3_value **argv, sqlite3_int64 *rowid);

#endif
