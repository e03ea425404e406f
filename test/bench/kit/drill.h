// Timed runs of sets and gets on a cache. Every get is checked, and sets are read back.
#ifndef BENCH_DRILL_H
#define BENCH_DRILL_H

#include "cache.h"
#include "race.h"

enum { BATCH = 1000 };

typedef struct {
  Cache *cache;
  Mix mix;
  Route route;
  size_t batch;         // Requests in each transaction; 0 is autocommit.
  bool visit;           // Each request opens and closes a connection of its own.
  const char *clean_up; // What a plain table runs at the end of each batch.
  Samples *latencies;   // Gets the seconds of each transaction.
} Drill;

// The seconds for each request.
double drill_run(Drill drill);

// The two halves of drill_run that follow the planning.
void drill_carry_out(const Drill *drill, Plan plan);
void drill_read_back(const Cache *cache, Plan plan);

Contender drill_contender(Drill *drill);
Score race_drills(Drill ours, Drill peer);

#endif
