/*
 * SQL values to the engine's and back. `what` names the argument or column in a message, and the
 * link's clock decides how times and durations are read.
 */
#ifndef TTLSTORE_CONVERT_H
#define TTLSTORE_CONVERT_H

#include "host/registry.h"

/* Borrows the bytes. A missing argument, a NULL pointer, reads as NULL. */
int read_value(Connection *connection, sqlite3_value *sql, TtlValue *value);
int read_integer(Connection *connection, sqlite3_value *sql, const char *what, int64_t *integer);
/* An SQL NULL gives a NULL name. */
int read_store_name(Connection *connection, sqlite3_value *sql, const char **name);
/* An SQL NULL gives 0. */
int read_duration(Link *link, sqlite3_value *sql, const char *what, int64_t *duration);
/* Reads any time but a write's own. 'now' is the present when the system's clock shows
 * `*sample_ms`, or, if that is NULL, what it shows at this moment. */
int read_time(Link *link, sqlite3_value *sql, const char *what, const int64_t *sample_ms,
              int64_t *time);
/* Reads a write's `expires`, and refuses one that can only have been meant as a ttl. */
int read_deadline(Link *link, sqlite3_value *sql, int64_t *expires);
/* A write's `now`, which on the wall clock is only checked. `sql` is NULL if it was left out. */
int read_write_time(Link *link, sqlite3_value *sql, int64_t *now);
/* Unix seconds or date text, as milliseconds. `date` is a place to keep a statement. */
int read_wall_time(Connection *connection, sqlite3_stmt **date, sqlite3_value *sql,
                   const char *what, int64_t *time);

/* "`what` must be `expected`, not" and then the value. */
int fail_for_value(Connection *connection, const char *what, const char *expected,
                   const TtlValue *value);
int fail_for_wall_write(Connection *connection, const TtlValue *now);

/* This takes ownership of `result->owned`. */
void give_result(sqlite3_context *context, const Link *link, TtlResult *result);
/* A time or a duration as SQL sees it: on the wall clock seconds, and a real only if need be. */
TtlValue time_value(const Link *link, int64_t time);
void give_time(sqlite3_context *context, const Link *link, int64_t time);

typedef struct {
  char text[32];
} TimeText;

/* Prints a time or a duration as an SQL number. */
TimeText time_text(const Link *link, int64_t time);

static inline bool is_null(sqlite3_value *sql) {
  return !sql || sqlite3_value_type(sql) == SQLITE_NULL;
}

#endif
