// Timed SQL whose answers must be the same on both sides, so both must hold the same keys.
#ifndef BENCH_QUERY_H
#define BENCH_QUERY_H

#include "race.h"

// A query is one statement that is called many times, with a random key in ?1 and the time in ?2.
typedef struct {
  const char *sql[SIDES];
  size_t calls;   // How many there are in a whole race of the full form.
  size_t repeats; // The store makes the calls so many more times, if they are too quick to time.
  bool past;      // The time is a random one of the past, and not the present.
  bool visit;     // Each call opens and closes a connection of its own.
} Query;

// Gives the seconds for each call.
Score query_race(Pair *pair, Query query);

// A job is a script that runs once in each round, with the present in ?2. The clock moves on
// between rounds, and the model is not told of the job's writes.
typedef struct {
  const char *before[SIDES]; // This is not timed, and may be NULL.
  const char *sql[SIDES];
  const char *check[SIDES]; // Its answers are compared. If it is NULL, those of `sql` are.
  bool once;                // A second round would take too long, or have nothing to do.
} Job;

Score job_race(Pair *pair, Job job);

// This check covers every live key.
#define SAME_CONTENTS                                                                              \
  .check = {"SELECT key, value, expires FROM cache WHERE now = ?2",                                \
            "SELECT key, value, expires FROM cache WHERE +expires > ?2"}

// The plain table counts along its covering index.
#define LIVE_COUNT                                                                                 \
  .sql = {"SELECT ttl_count(?2, 'cache')", "SELECT count(*) FROM cache WHERE expires > ?2"}

// Fails the run unless the two digests are equal, and are of something.
void check_same_answers(const uint64_t digests[SIDES], const char *sql);

#endif
