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
/* Reads the time of a read. The caller has set `when->system_ms`, which 'now' stands for. */
int convert_read_when(StoreHandle *handle, sqlite3_value *sql, const char *what, TtlWhen *when);
/* Reads any other time but a write's own. */
int convert_read_time(StoreHandle *handle, sqlite3_value *sql, const char *what, int64_t system_ms,
                      int64_t *time);
/* Reads the times that a backup_time covers: for a date with no fraction, its whole second. */
int convert_read_backup_times(StoreHandle *handle, sqlite3_value *sql, int64_t system_ms,
                              TtlRange *times);
/* Reads a write's `expires`, and refuses one that can only have been meant as a ttl. */
int convert_read_deadline(StoreHandle *handle, sqlite3_value *sql, int64_t *expires);
/* Reads a write's `now`. `sql` is NULL if it was left out. */
int convert_read_write_time(StoreHandle *handle, sqlite3_value *sql, TtlWhen *when);
/* Refuses a time that a scan has named, if a write may not. */
int convert_check_write_time(const StoreHandle *handle, const TtlWhen *when);
/* Unix seconds or date text, as milliseconds. `date` is a place to keep a statement. */
int convert_read_wall_time(Connection *connection, sqlite3_stmt **date, sqlite3_value *sql,
                           const char *what, int64_t *time);

/* "`what` must be `expected`, not" and then the value. */
int convert_refuse(Connection *connection, const char *what, const char *expected,
                   const TtlValue *value);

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
