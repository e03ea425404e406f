#include "sql/convert.h"

#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/statement_time.h"
#include "sql/dates.h"
#include "sql/quantity.h"

#define SHOWN_BYTES 60
/* Once the clock is past 2001, a deadline before March 1973 is three years or less of ttl. */
#define MODERN_CLOCK_MS INT64_C(1000000000000)
#define LONGEST_MISTAKEN_TTL_MS INT64_C(100000000000)

int convert_read_value(Connection *connection, sqlite3_value *sql, TtlValue *value) {
  switch (sql ? sqlite3_value_type(sql) : SQLITE_NULL) {
  case SQLITE_INTEGER:
    *value = (TtlValue){TTL_INTEGER, sizeof(int64_t), .integer = sqlite3_value_int64(sql)};
    return SQLITE_OK;
  case SQLITE_FLOAT:
    *value = (TtlValue){TTL_REAL, sizeof(double), .real = sqlite3_value_double(sql)};
    return SQLITE_OK;
  case SQLITE_TEXT:
    /* Asking the length makes it UTF-8. Asking for text would then copy it, to add a NUL. */
    *value = (TtlValue){TTL_TEXT, .size = (size_t)sqlite3_value_bytes(sql)};
    value->bytes = value->size ? sqlite3_value_blob(sql) : sqlite3_value_text(sql);
    /* A length of 0 may also mean that there was no memory to convert it. */
    if (!value->bytes || (!value->size && sqlite3_value_bytes(sql)))
      return error_no_memory(connection);
    return SQLITE_OK;
  case SQLITE_BLOB:
    *value = (TtlValue){TTL_BLOB, .size = (size_t)sqlite3_value_bytes(sql)};
    /* Returning early lets a huge zeroblob() be refused without being filled in. */
    if (!value->size || value->size > TTL_MAX_VALUE_BYTES) return SQLITE_OK;
    value->bytes = sqlite3_value_blob(sql);
    return value->bytes ? SQLITE_OK : error_no_memory(connection);
  default: *value = (TtlValue){0}; return SQLITE_OK;
  }
}

int convert_refuse(Connection *connection, const char *what, const char *expected,
                   const TtlValue *value) {
  error_raise(connection, SQLITE_ERROR, "%s must be %s, not ", what, expected);
  switch (value->type) {
  case TTL_INTEGER: error_append(connection, "%lld", (long long)value->integer); break;
  case TTL_REAL: error_append(connection, "%!.15g", value->real); break;
  case TTL_TEXT: {
    size_t shown = value->size < SHOWN_BYTES ? value->size : SHOWN_BYTES;
    while (shown && shown < value->size && (value->bytes[shown] & 0xc0) == 0x80) shown--;
    error_append(connection, "'%.*q%s'", (int)shown, value->bytes,
                 shown < value->size ? "..." : "");
    break;
  }
  default: error_append(connection, value->type == TTL_BLOB ? "a blob" : "NULL");
  }
  return SQLITE_ERROR;
}

int convert_read_integer(Connection *connection, sqlite3_value *sql, const char *what,
                         int64_t *integer) {
  TtlValue value;
  TRY(convert_read_value(connection, sql, &value));
  if (quantity_scale(&value, 1, false, integer)) return SQLITE_OK;
  return convert_refuse(connection, what, "an integer", &value);
}

int convert_read_store_name(Connection *connection, sqlite3_value *sql, const char **name) {
  TtlValue value;
  bool is_text = sql && sqlite3_value_type(sql) == SQLITE_TEXT;
  *name = is_text ? (const char *)sqlite3_value_text(sql) : NULL;
  if (is_text && !*name) return error_no_memory(connection);
  if (sql_is_null(sql) || (*name && strlen(*name) == (size_t)sqlite3_value_bytes(sql)))
    return SQLITE_OK;
  TRY(convert_read_value(connection, sql, &value));

  return convert_refuse(connection, "store", "a store's name", &value);
}

static int convert_fail_on_manual_clock(StoreHandle *handle, const char *what, const char *expected,
                                        const TtlValue *value) {
  convert_refuse(handle_connection(handle), what, expected, value);
  if (value->type != TTL_TEXT && value->type != TTL_REAL) return SQLITE_ERROR;
  error_append(handle_connection(handle),
               "; '%q' has a manual clock, and 'now', dates, units and fractions need clock=wall",
               handle_name(handle));
  if (handle_is_built_in(handle))
    error_append(handle_connection(handle), ", which ttl_config('clock', 'wall') sets");
  return SQLITE_ERROR;
}

int convert_read_duration(StoreHandle *handle, sqlite3_value *sql, const char *what,
                          int64_t *duration) {
  TtlValue value;
  *duration = 0;
  TRY(convert_read_value(handle_connection(handle), sql, &value));
  bool wall_clock = handle_has_wall_clock(handle);
  if (value.type == TTL_NULL || quantity_duration(&value, wall_clock, duration)) return SQLITE_OK;
  if (!wall_clock) return convert_fail_on_manual_clock(handle, what, "a positive integer", &value);
  return convert_refuse(handle_connection(handle), what,
                        "a positive duration, such as 90, '250ms' or '30m'", &value);
}

int convert_read_wall_time(Connection *connection, sqlite3_stmt **date, sqlite3_value *sql,
                           const char *what, int64_t *time) {
  TtlValue value, number;
  TRY(convert_read_value(connection, sql, &value));
  if (value.type == TTL_INTEGER || value.type == TTL_REAL || ttl_read_number(&value, &number)) {
    if (quantity_scale(&value, 1000, true, time) && *time >= TTL_MIN_WALL_MS &&
        *time <= TTL_MAX_WALL_MS) {
      return SQLITE_OK;
    }
    return convert_refuse(connection, what,
                          "Unix seconds (not milliseconds) in the years 0 to 9999", &value);
  }
  bool is_date = false;
  if (value.type == TTL_TEXT) TRY(dates_read(connection, date, value, &is_date, time));
  if (is_date) return SQLITE_OK;
  return convert_refuse(connection, what,
                        "'now', Unix seconds or a date such as '2030-01-31 12:00:00' (in UTC, or "
                        "with an offset such as +01:00)",
                        &value);
}

/* `value` is NULL if it was left out. */
static int convert_read_manual_time(StoreHandle *handle, const TtlValue *value, const char *what,
                                    int64_t *time) {
  if (!value) {
    return error_raise(
        handle_connection(handle), SQLITE_ERROR,
        "'%q' needs now, as an integer; a store made with clock=wall tells the time itself",
        handle_name(handle));
  }
  return quantity_scale(value, 1, false, time)
             ? SQLITE_OK
             : convert_fail_on_manual_clock(handle, what, "an integer", value);
}

int convert_read_when(StoreHandle *handle, sqlite3_value *sql, const char *what, TtlWhen *when) {
  Connection *connection = handle_connection(handle);
  TtlValue value;
  TRY(convert_read_value(connection, sql, &value));
  when->is_named = true;
  if (!handle_has_wall_clock(handle))
    return convert_read_manual_time(handle, sql ? &value : NULL, what, &when->time);
  when->is_named = sql && !text_is(&value, "now");
  when->time = when->system_ms;
  if (!when->is_named) return SQLITE_OK;
  return convert_read_wall_time(connection, handle_statement(handle, KEPT_DATE), sql, what,
                                &when->time);
}

int convert_read_time(StoreHandle *handle, sqlite3_value *sql, const char *what, int64_t system_ms,
                      int64_t *time) {
  TtlWhen when = {.system_ms = system_ms};
  int code = convert_read_when(handle, sql, what, &when);
  *time = when.time;
  return code;
}

int convert_read_backup_times(StoreHandle *handle, sqlite3_value *sql, int64_t system_ms,
                              TtlRange *times) {
  TtlValue value, number;
  TRY(convert_read_time(handle, sql, "backup_time", system_ms, &times->min));
  TRY(convert_read_value(handle_connection(handle), sql, &value));
  times->max = times->min;
  if (value.type != TTL_TEXT || ttl_read_number(&value, &number)) return SQLITE_OK;
  const char *date = (const char *)sqlite3_value_text(sql);
  if (!date) return error_no_memory(handle_connection(handle));
  if (sqlite3_strglob("*:[0-9][0-9][.,][0-9]*", date) != 0) times->max += 999;
  return SQLITE_OK;
}

/* A small number is far more likely a duration, or a date such as 20300131, than a time before
 * 1973. */
static bool convert_is_too_early(StoreHandle *handle, const TtlValue *value) {
  int64_t ms;
  return handle_has_wall_clock(handle) && quantity_scale(value, 1000, true, &ms) &&
         ms < LONGEST_MISTAKEN_TTL_MS &&
         ttl_present(handle_store(handle), statement_time_ms(handle)) > MODERN_CLOCK_MS;
}

int convert_read_deadline(StoreHandle *handle, sqlite3_value *sql, int64_t *expires) {
  TtlValue value;
  int64_t ms;
  TRY(convert_read_value(handle_connection(handle), sql, &value));
  bool is_duration = quantity_scale(&value, 1000, true, &ms)
                         ? convert_is_too_early(handle, &value)
                         : handle_has_wall_clock(handle) && value.type == TTL_TEXT &&
                               quantity_duration(&value, true, &ms);
  if (!is_duration)
    return convert_read_time(handle, sql, "expires", statement_time_ms(handle), expires);
  convert_refuse(handle_connection(handle), "expires", "a date or Unix seconds", &value);
  error_append(handle_connection(handle), "; for a duration from now, set ttl instead");
  return SQLITE_ERROR;
}

static bool convert_may_name_write_time(const StoreHandle *handle) {
  return !handle_has_wall_clock(handle) || ttl_options(handle_store(handle))->apply_late;
}

static int convert_refuse_wall_write(const StoreHandle *handle, const TtlValue *now) {
  convert_refuse(handle_connection(handle), "with clock=wall, a write's now", "'now' or left out",
                 now);
  error_append(handle_connection(handle), "; late=apply takes writes at past times");
  return SQLITE_ERROR;
}

int convert_check_write_time(const StoreHandle *handle, const TtlWhen *when) {
  if (!when->is_named || convert_may_name_write_time(handle)) return SQLITE_OK;
  TtlValue named = convert_time_value(handle, when->time);
  return convert_refuse_wall_write(handle, &named);
}

int convert_read_write_time(StoreHandle *handle, sqlite3_value *sql, TtlWhen *when) {
  if (!sql || !handle_has_wall_clock(handle)) return convert_read_when(handle, sql, "now", when);
  TtlValue value;
  TRY(convert_read_value(handle_connection(handle), sql, &value));
  if (!convert_may_name_write_time(handle))
    return text_is(&value, "now") ? SQLITE_OK : convert_refuse_wall_write(handle, &value);
  if (!convert_is_too_early(handle, &value)) return convert_read_when(handle, sql, "now", when);
  return convert_refuse(handle_connection(handle), "a write's now",
                        "a date, or Unix seconds after March 1973", &value);
}

static void convert_give_number_or_null(sqlite3_context *context, const TtlValue *number) {
  switch (number->type) {
  case TTL_INTEGER: sqlite3_result_int64(context, number->integer); break;
  case TTL_REAL: sqlite3_result_double(context, number->real); break;
  default: sqlite3_result_null(context);
  }
}

void convert_give_result(sqlite3_context *context, TtlResult *result) {
  const TtlValue *value = &result->value;
  if (value->type < TTL_TEXT) {
    convert_give_number_or_null(context, value);
    return;
  }
  const void *bytes = value->size ? (const void *)value->bytes : "";
  sqlite3_destructor_type ownership = result->owned ? sqlite3_free : SQLITE_TRANSIENT;
  result->owned = NULL;
  if (value->type == TTL_TEXT) {
    sqlite3_result_text(context, bytes, (int)value->size, ownership);
  } else {
    sqlite3_result_blob(context, bytes, (int)value->size, ownership);
  }
}

TtlValue convert_time_value(const StoreHandle *handle, int64_t time) {
  int64_t unit = handle_has_wall_clock(handle) ? 1000 : 1;
  if (time % unit) return (TtlValue){TTL_REAL, sizeof(double), .real = (double)time / (double)unit};
  return (TtlValue){TTL_INTEGER, sizeof time, .integer = time / unit};
}

TimeText convert_time_text(const StoreHandle *handle, int64_t time) {
  TimeText out;
  TtlValue value = convert_time_value(handle, time);
  if (value.type == TTL_REAL) {
    sqlite3_snprintf(sizeof out.text, out.text, "%.3f", value.real);
  } else {
    sqlite3_snprintf(sizeof out.text, out.text, "%lld", (long long)value.integer);
  }
  return out;
}

void convert_give_time(sqlite3_context *context, const StoreHandle *handle, int64_t time) {
  TtlValue number = convert_time_value(handle, time);
  convert_give_number_or_null(context, &number);
}
