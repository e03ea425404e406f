/*
 * A store's reaper, as the layers below it see it.
 *
 * A reaper runs SQL on a connection of its own, so it stands above both the host and the SQL layer.
 * But it belongs to a store handle, and follows what happens to that. The entry point therefore
 * hands its methods down.
 */
#ifndef TTLSTORE_HOST_BACKGROUND_H
#define TTLSTORE_HOST_BACKGROUND_H

#include "host/types.h"

typedef struct {
  int64_t interval_ms; /* This is 0 if no reaper is running. */
  char error[256];     /* This is the last error, or empty. */
} ReaperReport;

/* All of these are called on the thread that is using the handle's connection. */
struct ReaperMethods {
  int (*start)(StoreHandle *handle, int64_t interval_ms, Reaper **reaper);
  void (*stop)(Reaper *reaper);                     /* This also frees it. */
  bool (*rename)(Reaper *reaper, const char *name); /* This is false if memory ran out. */
  void (*set_clock)(Reaper *reaper, TestClock clock);
  bool (*is_detached)(const Reaper *reaper);
  ReaperReport (*report)(Reaper *reaper);
};

/* Starts a reaper in place of any other. After a failure, the old one goes on. */
int background_start(StoreHandle *handle, int64_t interval_ms);

/* The rest accept a store that has no reaper. */
void background_stop(StoreHandle *handle);
/* Stops it if its file is no longer attached under the handle's schema. */
void background_stop_if_detached(StoreHandle *handle);
int background_follow_rename(StoreHandle *handle);
/* Passes the connection's test clock on to all of its reapers. */
void background_follow_clock(Connection *connection);
ReaperReport background_report(const StoreHandle *handle);

#endif
