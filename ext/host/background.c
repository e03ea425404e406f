#include "host/background.h"

#include "host/error.h"
#include "host/private.h"

static const ReaperMethods *background_methods(const StoreHandle *handle) {
  return handle->connection->reaper_methods;
}

int background_start(StoreHandle *handle, int64_t interval_ms) {
  TTL_ASSERT(interval_ms > 0 && background_methods(handle));
  Reaper *reaper;
  TRY(background_methods(handle)->start(handle, interval_ms, &reaper));
  background_stop(handle);
  handle->reaper = reaper;
  return SQLITE_OK;
}

void background_stop(StoreHandle *handle) {
  if (handle->reaper) background_methods(handle)->stop(handle->reaper);
  handle->reaper = NULL;
}

void background_stop_if_detached(StoreHandle *handle) {
  if (handle->reaper && background_methods(handle)->is_detached(handle->reaper))
    background_stop(handle);
}

int background_follow_rename(StoreHandle *handle) {
  if (!handle->reaper || background_methods(handle)->rename(handle->reaper, handle->name))
    return SQLITE_OK;
  return error_no_memory(handle->connection);
}

void background_follow_clock(Connection *connection) {
  for (StoreHandle *handle = connection->handles; handle; handle = handle->next) {
    if (handle->reaper)
      background_methods(handle)->set_clock(handle->reaper, connection->test_clock);
  }
}

ReaperReport background_report(const StoreHandle *handle) {
  return handle->reaper ? background_methods(handle)->report(handle->reaper) : (ReaperReport){0};
}
