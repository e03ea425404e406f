/*
 * The collations that let times compare with dates, and ttls with durations.
 *
 * SQLite puts every number before any text, so `expires < '2030-01-31'` would always be true where
 * the table is not handed the comparison, as under NOT. But if the column is declared TEXT, SQLite
 * prints the number and passes both sides to the column's collation, which reads them as times.
 * The column's values themselves are still numbers.
 */
#ifndef TTLSTORE_SQL_COLLATION_H
#define TTLSTORE_SQL_COLLATION_H

#include "host/types.h"

#define TIME_COLLATION "ttl_at" /* DECLARE_STORE needs this name to have six letters. */
#define DURATION_COLLATION "ttl_duration"

int collation_register(Connection *connection);

#endif
