/* The wall clock's reading for the statement that is writing, so that its rows share one time. */
#ifndef TTLSTORE_SAMPLE_H
#define TTLSTORE_SAMPLE_H

#include "host/connection.h"

typedef struct {
  int64_t ms;
  bool is_held;      /* by an INSERT that may have more rows */
  int64_t changes;   /* those of the host's own statements, when it was */
  bool cannot_pause; /* that statement is known to have no RETURNING clause */
  int paused;        /* how many statements were waiting on a RETURNING row, when last counted */
} Sample;

/* UPDATE and DELETE write at the time that their scan took. */
int64_t sample_take(Sample *sample, const Connection *connection);
/* For a row of an INSERT: takes one unless an earlier row of the same statement holds one. */
void sample_share(Sample *sample, const Connection *connection);
/* After that row has been written. */
void sample_hold(Sample *sample, const Connection *connection);
void sample_let_go(Sample *sample);

#endif
