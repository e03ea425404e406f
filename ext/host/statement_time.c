#include "host/statement_time.h"

#include "host/connection.h"
#include "host/private.h"

int64_t statement_time_ms(const StoreHandle *handle) {
  return handle->statement_time.ms;
}

int64_t statement_time_take(StoreHandle *handle) {
  return handle->statement_time.ms = connection_time_ms(handle->connection);
}

/* SQLite does not say where a statement starts. But one that has written a row either ends, which
 * adds to the total of changes, or pauses on a row of its RETURNING clause. Counting the paused
 * ones is slow, so it is done only where there could be any. */
void statement_time_share(StoreHandle *handle) {
  StatementTime *time = &handle->statement_time;
  bool has_ended =
      !time->is_held || time->host_changes != connection_host_changes(handle->connection);
  if (has_ended) time->cannot_pause = false;
  if (has_ended ? time->paused_writers : !time->cannot_pause) {
    Writers writers = connection_writers(handle->connection);
    has_ended |= writers.paused != time->paused_writers;
    time->paused_writers = writers.paused;
    time->cannot_pause = !writers.returning;
  }
  if (has_ended) statement_time_take(handle);
}

void statement_time_hold(StoreHandle *handle) {
  handle->statement_time.is_held = true;
  handle->statement_time.host_changes = connection_host_changes(handle->connection);
}

void statement_time_release(StoreHandle *handle) {
  handle->statement_time.is_held = false;
}
