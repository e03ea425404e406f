/*
 * SQL values to the engine's and back. `what` names the argument or column in a message, and the
 * link's clock decides how times and durations are read.
 */
#ifndef TTLSTORE_CONVERT_H
#define TTLSTORE_CONVERT_H

#include "link.h"

/* Borrows the bytes. A missing argument, a NULL pointer, reads as NULL. */
int read_value(Connection *connection, sqlite3_value *sql, TtlValue *value);
int read_integer(Connection *connection, sqlite3_value *sql, const char *what, int64_t *integer);
/* NULL gives NULL. */
int read_store_name(Connection *connection, sqlite3_value *sql, const char **name);
/* NULL gives 0. */
int read_duration(Link *link, sqlite3_value *sql, const char *what, int64_t *duration);
/* Any time but a write's own. 'now' is the present by `*sample_ms`, or if that is NULL by a new
 * one. */
int read_time(Link *link, sqlite3_value *sql, const char *what, const int64_t *sample_ms,
              int64_t *time);
/* A write's `now`, which on the wall clock is only checked. `sql` is NULL if it was left out. */
int read_write_time(Link *link, sqlite3_value *sql, int64_t *now);
/* Unix seconds or date text, as milliseconds. `date` is a place to keep a statement. */
int read_wall_time(Connection *connection, sqlite3_stmt **date, sqlite3_value *sql,
                   const char *what, int64_t *time);

/* "`what` must be `expected`, not" and then the value. */
int fail_for_value(Connection *connection, const char *what, const char *expected,
                   const TtlValue *value);
int fail_for_wall_write(Connection *connection, const TtlValue *now);

/* Takes over `owned`. */
void give_result(sqlite3_context *context, const Link *link, TtlResult *result);
/* A time or a duration as SQL sees it: on the wall clock seconds, and a real only if need be. */
TtlValue time_value(const Link *link, int64_t time);
void give_time(sqlite3_context *context, const Link *link, int64_t time);

static inline bool is_null(sqlite3_value *sql) {
  return !sql || sqlite3_value_type(sql) == SQLITE_NULL;
}

#endif
