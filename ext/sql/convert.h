/*
 * SQL values to the engine's and back. `what` names the argument or column in a message, and the
 * handle's clock decides how times and durations are read.
 */
#ifndef TTLSTORE_SQL_CONVERT_H
#define TTLSTORE_SQL_CONVERT_H

#include "host/types.h"

/* Borrows the bytes. A missing argument, a NULL pointer, reads as NULL. */
int convert_read_value(Connection *connection, sqlite3_value *sql, TtlValue *value);
int convert_read_integer(Connection *connection, sqlite3_value *sql, const char *what,
                         int64_t *integer);
/* An SQL NULL gives a NULL name. */
int convert_read_store_name(Connection *connection, sqlite3_value *sql, const char **name);
/* An SQL NULL gives 0. */
int convert_read_duration(StoreHandle *handle, sqlite3_value *sql, const char *what,
                          int64_t *duration);
/* Reads any time but a write's own. 'now' is the present when the system's clock shows
 * `*clock_ms`, or, if that is NULL, what it shows at this moment. */
int convert_read_time(StoreHandle *handle, sqlite3_value *sql, const char *what,
                      const int64_t *clock_ms, int64_t *time);
/* Reads a write's `expires`, and refuses one that can only have been meant as a ttl. */
int convert_read_deadline(StoreHandle *handle, sqlite3_value *sql, int64_t *expires);
/* A write's `now`, which on the wall clock is only checked. `sql` is NULL if it was left out. */
int convert_read_write_time(StoreHandle *handle, sqlite3_value *sql, int64_t *now);
/* Unix seconds or date text, as milliseconds. `date` is a place to keep a statement. */
int convert_read_wall_time(Connection *connection, sqlite3_stmt **date, sqlite3_value *sql,
                           const char *what, int64_t *time);

/* "`what` must be `expected`, not" and then the value. */
int convert_refuse(Connection *connection, const char *what, const char *expected,
                   const TtlValue *value);
int convert_refuse_wall_write(Connection *connection, const TtlValue *now);

/* This takes ownership of `result->owned`. */
void convert_give_result(sqlite3_context *context, TtlResult *result);
/* A time or a duration as SQL sees it: on the wall clock seconds, and a real only if need be. */
TtlValue convert_time_value(const StoreHandle *handle, int64_t time);
void convert_give_time(sqlite3_context *context, const StoreHandle *handle, int64_t time);

typedef struct {
  char text[32];
} TimeText;

/* Prints a time or a duration as an SQL number. */
TimeText convert_time_text(const StoreHandle *handle, int64_t time);

static inline bool sql_is_null(sqlite3_value *sql) {
  return !sql || sqlite3_value_type(sql) == SQLITE_NULL;
}

#endif
