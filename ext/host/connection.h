/*
 * What the extension keeps for one SQLite connection, apart from its stores: the clock, and facts
 * about the statements that are running. host/registry.h creates and frees it.
 *
 * Functions in ext/ return SQLite result codes unless they say otherwise.
 */
#ifndef TTLSTORE_HOST_CONNECTION_H
#define TTLSTORE_HOST_CONNECTION_H

#include "host/types.h"

/* How many statements that write have started but not yet ended. */
typedef struct {
  int plain;     /* These give no rows. */
  int returning; /* These have a RETURNING clause. */
  int paused;    /* These, among the latter, have done their writing and wait on a row. */
} Writers;

sqlite3 *connection_db(const Connection *connection);
/* Gives the block that the SQL layer asked for when the connection was made. */
void *connection_sql_state(Connection *connection);

/* Gives the cache that the connection's durable stores share. */
TtlCache *connection_cache(const Connection *connection);

/* Gives the system's time in Unix milliseconds, or the test clock's if that is set. */
int64_t connection_time_ms(const Connection *connection);
TestClock connection_test_clock(const Connection *connection);
void connection_set_test_clock(Connection *connection, TestClock clock);

/* This walks all of the connection's prepared statements, so keep it off frequent paths. */
Writers connection_writers(const Connection *connection);

/* Gives sqlite3_total_changes(), less the rows that the extension's functions have written. */
int64_t connection_host_changes(const Connection *connection);
/* Counts all rows written since connection_host_changes() gave `before` as a function's. */
void connection_discount_changes(Connection *connection, int64_t before);

#endif
