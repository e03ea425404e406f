// Timed runs of sets and gets. Every get is checked, and a sample of the sets is read back.
#ifndef BENCH_DRILL_H
#define BENCH_DRILL_H

#include "race.h"

enum { BATCH = 1000 };

#define ALL_SETS .mix.percent_sets = 100

typedef struct {
  Mix mix;
  size_t requests[SIDES]; // How many each side makes in a whole race of the full form.
  size_t batch;           // The requests in each transaction. 0 is autocommit.
  size_t visit;           // If not 0, a new connection is opened for every so many requests.
  bool through_table;     // Gets use SELECT, not ttl_get.
  bool warms_up;          // Half as many requests again come first, and are not timed.
  const char *clean_up;   // A plain table runs this at the end of each transaction.
} Drill;

typedef struct {
  Score mean;    // The seconds for each request.
  Score slowest; // The seconds of the slowest transaction of sets.
} Timing;

Timing drill_race(Pair *pair, Drill drill);

// Plans and makes so many requests on a connection to the cache, and gives the seconds for each.
double drill_run(Cache *cache, sqlite3 *db, Drill drill, size_t requests);

// Makes planned requests, and gives the seconds of the slowest transaction of sets.
double drill_carry_out(const Cache *cache, sqlite3 *db, const Drill *drill, Plan plan);

// Checks a sample of the keys that the plan has set.
void drill_read_back(const Cache *cache, Plan plan);

// Reads through both sides, so that their caches hold all that they can.
void drill_warm(Pair *pair);

#endif
