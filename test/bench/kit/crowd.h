// Several processes that work at once.
#ifndef BENCH_CROWD_H
#define BENCH_CROWD_H

#include <stddef.h>

typedef struct {
  double seconds; // From the start of the first process's work to the end of the last's.
  double bytes;   // The most that SQLite had allocated in any one of them.
  size_t total;   // The sum of what they returned.
} Outcome;

typedef size_t Work(void *subject, size_t index);

typedef struct {
  size_t processes;
  int accounts; // Each process writes to this pipe when its work is done.
} Crowd;

// Forks so many processes, which each call `work`. No connection may be open.
Crowd crowd_start(Work *work, void *subject, size_t processes);

// Waits for them all, and fails the run if any has failed.
Outcome crowd_wait(Crowd crowd);

#endif
