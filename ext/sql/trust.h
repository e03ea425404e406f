/*
 * Keeping a database's views and triggers away from the stores of other databases.
 *
 * SQLite does that itself for a named store's table. But functions, table-valued functions and the
 * built-in table can be named from any schema, and SQLite does not tell them who is calling. So
 * with trusted_schema off they are refused whenever another database's schema could be the caller.
 */
#ifndef TTLSTORE_SQL_TRUST_H
#define TTLSTORE_SQL_TRUST_H

#include "host/types.h"

/* Fails if the schema of a database other than the store's own may be what is reaching for it. */
int trust_check(StoreHandle *handle);
/* Does registry_find(), and then that check. Use it for every name that comes from SQL. */
int trust_find_store(Connection *connection, const char *name, StoreHandle **handle);

#endif
