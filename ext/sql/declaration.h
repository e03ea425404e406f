/*
 * Choosing between a table's two declarations.
 *
 * On the wall clock, time columns are declared TEXT so that they compare with dates (collation.h).
 * That has a price: a copy made by CREATE TABLE AS holds text, as does a subquery that SQLite 3.40
 * materializes. A manual clock has no dates, so its columns are NUMERIC and do not pay it.
 *
 * A store's table follows its own clock. ttl_history and ttl_backups serve every store, so they are
 * declared for the wall clock if any store of the connection has one.
 */
#ifndef TTLSTORE_DECLARATION_H
#define TTLSTORE_DECLARATION_H

#include "sql/vtab.h"

/* Declares the table's columns, from its constructor. A store's table must have its link. */
int declaration_choose(Table *table);
/* Call this when a running statement creates a store with the wall clock. */
int declaration_add_wall_clock(Connection *connection);
/* Call this just before a store changes to the wall clock, so that SQLite connects its tables
 * again. */
int declaration_expect_wall_clock(Link *link);
/* Fails a plan that uses times, if the table was declared before the store took the wall clock. */
int declaration_check(const Table *table, Link *link, int plan_flags);

#endif
