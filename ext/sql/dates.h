/* Dates as people and drivers print them. */
#ifndef TTLSTORE_SQL_DATES_H
#define TTLSTORE_SQL_DATES_H

#include "host/types.h"

/* Reads text as Unix milliseconds, and sets `*is_date` if it names exactly one instant.
 * `statement` is a place to keep a prepared statement, which the caller finalizes. */
int dates_read(Connection *connection, sqlite3_stmt **statement, TtlValue text, bool *is_date,
               int64_t *ms);

#endif
