#include "sql/collation.h"

#include "host/registry.h"
#include "sql/dates.h"
#include "sql/quantity.h"

#include <math.h>

/* Reads text that is no numeral as milliseconds, and says whether it could. */
typedef bool TextReader(Connection *connection, const TtlValue *text, int64_t *ms);

static bool read_text_as_time(Connection *connection, const TtlValue *text, int64_t *ms) {
  *ms = connection->scan_present;
  if (text_is(text, "now")) return true;
  /* A sorter's worker thread must not use the connection, which its own thread has locked. */
  sqlite3_mutex *mutex = sqlite3_db_mutex(connection->db);
  if (sqlite3_mutex_try(mutex)) return false;
  /* Any store that is in use can keep the statement, and will finalize it in time. */
  Link *link = connection->links;
  while (link && !link->users) link = link->next;
  sqlite3_stmt *temporary = NULL;
  bool is_date = false;
  int code =
      date_read(connection, link ? &link->statements[SQL_DATE] : &temporary, *text, &is_date, ms);
  sqlite3_finalize(temporary);
  sqlite3_mutex_leave(mutex);
  if (code) connection->collation_failure = code;
  return !code && is_date;
}

static bool read_text_as_duration(Connection *connection, const TtlValue *text, int64_t *ms) {
  (void)connection;
  return quantity_span(text, true, ms);
}

/* Gives seconds, to the millisecond, or else NULL. */
static TtlValue collated_number(Connection *connection, const TtlValue *text, TextReader *read) {
  TtlValue number;
  int64_t ms;
  if (ttl_read_number(text, &number)) {
    if (number.type == TTL_INTEGER || !quantity_scale(&number, 1000, true, &ms)) return number;
  } else if (text_is(text, "Inf -Inf")) {
    return (TtlValue){TTL_REAL, .real = text_is(text, "Inf") ? INFINITY : -INFINITY};
  } else if (!read(connection, text, &ms)) {
    connection->unread_comparands++;
    return (TtlValue){0};
  }
  return (TtlValue){TTL_REAL, .real = (double)ms / 1000};
}

static double as_real(const TtlValue *number) {
  return number->type == TTL_REAL ? number->real : (double)number->integer;
}

/* Text that cannot be read comes after every number, as it does in an ordinary column. */
static int collate(Connection *connection, TtlValue left, TtlValue right, TextReader *read) {
  TtlValue a = collated_number(connection, &left, read);
  TtlValue b = collated_number(connection, &right, read);
  if (a.type == TTL_INTEGER && b.type == TTL_INTEGER)
    return (a.integer > b.integer) - (a.integer < b.integer);
  if (a.type && b.type) return (as_real(&a) > as_real(&b)) - (as_real(&a) < as_real(&b));
  if (a.type || b.type) return a.type ? -1 : 1;
  size_t shared = left.size < right.size ? left.size : right.size;
  int order = shared ? memcmp(left.bytes, right.bytes, shared) : 0;
  return order ? order : (left.size > right.size) - (left.size < right.size);
}

static TtlValue comparand(int size, const void *bytes) {
  return (TtlValue){TTL_TEXT, (size_t)size, .bytes = size ? bytes : ""};
}

static int collate_times(void *connection, int a_size, const void *a, int b_size, const void *b) {
  return collate(connection, comparand(a_size, a), comparand(b_size, b), read_text_as_time);
}

static int collate_durations(void *connection, int a_size, const void *a, int b_size,
                             const void *b) {
  return collate(connection, comparand(a_size, a), comparand(b_size, b), read_text_as_duration);
}

static int register_collation(Connection *connection, const char *name,
                              int (*compare)(void *, int, const void *, int, const void *)) {
  int code = sqlite3_create_collation_v2(connection->db, name, SQLITE_UTF8, connection, compare,
                                         connection_release);
  /* Unlike its relatives, that call does not run the destructor when it fails. */
  if (!code) connection_retain(connection);
  return code;
}

int collations_register(Connection *connection) {
  TRY(register_collation(connection, TIME_COLLATION, collate_times));
  return register_collation(connection, DURATION_COLLATION, collate_durations);
}
