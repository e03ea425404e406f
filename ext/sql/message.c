#include "sql/message.h"

#include "host/error.h"
#include "host/handle.h"
#include "sql/convert.h"

/* A message about times is given the fault's time and bound. The others get the store's name. */
static const struct {
  int code;
  bool about_times;
  const char *format;
} message_table[] = {
    [TTL_KEY_EXISTS] =
        {SQLITE_CONSTRAINT_PRIMARYKEY, false,
         "UNIQUE constraint failed: %s.key is already live; use REPLACE to overwrite it"},
    [TTL_NULL_KEY] = {SQLITE_ERROR, false, "a key in '%q' cannot be NULL"},
    [TTL_KEY_TOO_BIG] = {SQLITE_TOOBIG, false, "the key is too big for '%q': the limit is 64 KiB"},
    [TTL_TAG_TOO_BIG] = {SQLITE_TOOBIG, false, "the tag is too big for '%q': the limit is 64 KiB"},
    [TTL_VALUE_TOO_BIG] = {SQLITE_TOOBIG, false,
                           "the value is too big for '%q': the limit is 512 MiB"},
    [TTL_OVER_LIMIT] = {SQLITE_ERROR, false,
                        "this cannot fit in '%q' under its max_keys and max_bytes; raise the limit "
                        "with ttl_config"},
    [TTL_DEADLINE_OVERFLOW] =
        {SQLITE_ERROR, false,
         "the deadline overflows the clock of '%q'; give a smaller ttl, or NULL for none"},
    [TTL_NOT_A_COUNTER] =
        {SQLITE_ERROR, false,
         "the key's value in '%q' is not an integer; set or delete it before counting"},
    [TTL_COUNTER_OVERFLOW] = {SQLITE_ERROR, false,
                              "the counter in '%q' would overflow a 64-bit integer"},
    [TTL_BEFORE_CLOCK] =
        {SQLITE_ERROR, true,
         "a write at %s is before the store's clock, %s; set late=apply to take writes "
         "out of order, put a mistaken clock back with ttl_rewind, or start again with ttl_reset"},
    [TTL_CANNOT_BE_LATE] =
        {SQLITE_ERROR, true,
         "a write at %s is before the store's clock, %s, and late=apply takes only a "
         "set (REPLACE), delete or renew; put a mistaken clock back with ttl_rewind, or start "
         "again with ttl_reset"},
    [TTL_BEFORE_BACKUP] = {SQLITE_ERROR, true,
                           "a write at %s is before the newest backup or restore, at %s, which "
                           "late=apply cannot change; to start again, use ttl_reset"},
    [TTL_BEFORE_UNMARKED] =
        {SQLITE_ERROR, true,
         "a write at %s cannot be placed before the renew or delete at %s, which was made before "
         "late=apply was set; to start again, use ttl_reset"},
    [TTL_IN_THE_FUTURE] =
        {SQLITE_ERROR, true,
         "a write at %s is after the system's time, %s; late=apply takes only past times"},
    [TTL_HISTORY_UNCHOSEN] = {SQLITE_ERROR, false,
                              "a size limit would drop the history of '%q'; first set history with "
                              "ttl_config, to none, all or a duration"},
    [TTL_UNCOVERED] = {SQLITE_ERROR, true,
                       "%s is before %s, the oldest time covered; raise the history option to keep "
                       "more from now on"},
    [TTL_NOT_EMPTY] = {SQLITE_ERROR, false,
                       "the clock of '%q' can change only while it is empty; call ttl_reset first"},
};

int message_refuse_late_option(Connection *connection) {
  return error_raise(connection, SQLITE_ERROR,
                     "late=apply needs a store with no max_keys or max_bytes");
}

static int message_explain(StoreHandle *handle, TtlStatus status) {
  Connection *connection = handle_connection(handle);
  if (status == TTL_LATE_WITH_LIMIT) return message_refuse_late_option(connection);
  if (status >= sizeof message_table / sizeof *message_table || !message_table[status].format)
    return handle_check(handle, status);
  const TtlFault *fault = ttl_fault(handle_store(handle));
  if (!message_table[status].about_times) {
    return error_raise(connection, message_table[status].code, message_table[status].format,
                       handle_name(handle));
  }
  TimeText time = convert_time_text(handle, fault->time),
           bound = convert_time_text(handle, fault->bound);
  return error_raise(connection, message_table[status].code, message_table[status].format,
                     time.text, bound.text);
}

int message_check(StoreHandle *handle, TtlStatus status) {
  return status ? message_explain(handle, status) : SQLITE_OK;
}
