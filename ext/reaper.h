/* The background thread that sweeps a wall-clock store, on a connection of its own. */
#ifndef TTLSTORE_REAPER_H
#define TTLSTORE_REAPER_H

#include "host/registry.h"

typedef struct {
  int64_t interval_ms; /* 0 if none is running */
  char error[256];     /* the last one, or empty */
} ReaperReport;

/* A Reading that starts, restarts or stops the link's reaper, by an sqlite3_value. */
int reaper_configure(Link *link, void *interval);

/* These accept NULL, and in a forked child, where the thread is not, they leave it be. */
void reaper_stop(Reaper *reaper);
void reaper_set_clock(Reaper *reaper, TestClock clock);
ReaperReport reaper_report(Reaper *reaper);

/* Tells the link's reaper, if it has one, the store's name as it is now. */
int reaper_rename(Link *link);
/* Stops the link's reaper if its file is no longer attached under the link's schema. */
void reaper_stop_if_detached(Link *link);

#endif
