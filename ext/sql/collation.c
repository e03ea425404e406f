#include "sql/collation.h"

#include "host/connection.h"
#include "host/handle.h"
#include "host/registry.h"
#include "sql/dates.h"
#include "sql/quantity.h"
#include "sql/session.h"

#include <math.h>

/* Reads text that is no numeral as milliseconds, and says whether it could. */
typedef bool CollationReader(Connection *connection, const TtlValue *text, int64_t *ms);

static bool collation_read_text_as_time(Connection *connection, const TtlValue *text, int64_t *ms) {
  *ms = session_of(connection)->scan_present;
  if (text_is(text, "now")) return true;
  /* A sorter's worker thread must not use the connection, which its own thread has locked. */
  sqlite3_mutex *mutex = sqlite3_db_mutex(connection_db(connection));
  if (sqlite3_mutex_try(mutex)) return false;
  /* Any store that is in use can keep the statement, and will finalize it in time. */
  StoreHandle *handle = registry_any_in_use(connection);
  sqlite3_stmt *temporary = NULL;
  bool is_date = false;
  int code = dates_read(connection, handle ? handle_statement(handle, KEPT_DATE) : &temporary,
                        *text, &is_date, ms);
  sqlite3_finalize(temporary);
  sqlite3_mutex_leave(mutex);
  if (code) session_of(connection)->collation_failure = code;
  return !code && is_date;
}

static bool collation_read_text_as_duration(Connection *connection, const TtlValue *text,
                                            int64_t *ms) {
  (void)connection;
  return quantity_span(text, true, ms);
}

/* Gives seconds, to the millisecond, or else NULL. */
static TtlValue collation_number(Connection *connection, const TtlValue *text,
                                 CollationReader *read) {
  TtlValue number;
  int64_t ms;
  if (ttl_read_number(text, &number)) {
    if (number.type == TTL_INTEGER || !quantity_scale(&number, 1000, true, &ms)) return number;
  } else if (text_is(text, "Inf -Inf")) {
    return (TtlValue){TTL_REAL, .real = text_is(text, "Inf") ? INFINITY : -INFINITY};
  } else if (!read(connection, text, &ms)) {
    session_of(connection)->unread_comparands++;
    return (TtlValue){0};
  }
  return (TtlValue){TTL_REAL, .real = (double)ms / 1000};
}

static double collation_as_real(const TtlValue *number) {
  return number->type == TTL_REAL ? number->real : (double)number->integer;
}

/* Text that cannot be read comes after every number, as it does in an ordinary column. */
static int collation_compare(Connection *connection, TtlValue left, TtlValue right,
                             CollationReader *read) {
  TtlValue a = collation_number(connection, &left, read);
  TtlValue b = collation_number(connection, &right, read);
  if (a.type == TTL_INTEGER && b.type == TTL_INTEGER)
    return (a.integer > b.integer) - (a.integer < b.integer);
  if (a.type && b.type)
    return (collation_as_real(&a) > collation_as_real(&b)) -
           (collation_as_real(&a) < collation_as_real(&b));
  if (a.type || b.type) return a.type ? -1 : 1;
  size_t shared = left.size < right.size ? left.size : right.size;
  int order = shared ? memcmp(left.bytes, right.bytes, shared) : 0;
  return order ? order : (left.size > right.size) - (left.size < right.size);
}

static TtlValue collation_comparand(int size, const void *bytes) {
  return (TtlValue){TTL_TEXT, (size_t)size, .bytes = size ? bytes : ""};
}

static int collation_compare_times(void *connection, int a_size, const void *a, int b_size,
                                   const void *b) {
  return collation_compare(connection, collation_comparand(a_size, a),
                           collation_comparand(b_size, b), collation_read_text_as_time);
}

static int collation_compare_durations(void *connection, int a_size, const void *a, int b_size,
                                       const void *b) {
  return collation_compare(connection, collation_comparand(a_size, a),
                           collation_comparand(b_size, b), collation_read_text_as_duration);
}

static int collation_add(Connection *connection, const char *name,
                         int (*compare)(void *, int, const void *, int, const void *)) {
  int code = sqlite3_create_collation_v2(connection_db(connection), name, SQLITE_UTF8, connection,
                                         compare, registry_release_connection);
  /* Unlike its relatives, that call does not run the destructor when it fails. */
  if (!code) registry_retain_connection(connection);
  return code;
}

int collation_register(Connection *connection) {
  TRY(collation_add(connection, TIME_COLLATION, collation_compare_times));
  return collation_add(connection, DURATION_COLLATION, collation_compare_durations);
}
