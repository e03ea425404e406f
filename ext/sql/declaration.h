/*
 * Choosing between a table's two declarations.
 *
 * On the wall clock, time columns are declared TEXT so that they compare with dates
 * (sql/collation.h). That has a price: a copy made by CREATE TABLE AS holds text, as does a
 * subquery that SQLite 3.40 materializes. A manual clock has no dates, so its columns are NUMERIC
 * and do not pay it.
 *
 * A store's table follows its own clock. ttl_history and ttl_backups serve every store, so they are
 * declared for the wall clock if any store of the connection has one.
 */
#ifndef TTLSTORE_SQL_DECLARATION_H
#define TTLSTORE_SQL_DECLARATION_H

#include "sql/columns.h"
#include "sql/vtab.h"

/* Declares the table's columns, from its constructor. A store's table must have its handle. */
int declaration_choose(Vtab *table);
/* Makes and declares the table of a table-valued function. */
int declaration_new_table(Connection *connection, const VtabLayout *layout, sqlite3_vtab **table,
                          char **error);
/* Call this when a running statement creates a store with the wall clock. */
int declaration_add_wall_clock(Connection *connection);
/* Call this just before a store changes to the wall clock, so that SQLite connects its tables
 * again. */
int declaration_expect_wall_clock(StoreHandle *handle);
/* Fails a plan that uses times, if the table was declared before the store took the wall clock. */
int declaration_check(const Vtab *table, StoreHandle *handle, int plan_flags);

#endif
