// Timed queries whose rows must be the same on both sides.
#ifndef BENCH_QUERY_H
#define BENCH_QUERY_H

#include "pair.h"

// Each call binds ?1 to a random key, ?2 to a random time, and ?3 to a GLOB pattern for the 16 keys
// around ?1.
typedef struct {
  const char *ours, *plain;
  size_t calls;   // In each round; 0 is 1.
  size_t repeats; // Of those calls by the store, where they are too quick to time; 0 is 1.
  size_t keys;    // ?1 is among the first so many keys; 0 is all.
  int64_t from;   // ?2 is from `from` to `from` + `ticks` - 1;
  size_t ticks;   // with no ticks, it is the side's present.
  bool visit;     // Each round opens and closes a connection of its own.
  bool takes_long;
} Query;

// The seconds for each call.
Score race_query(Pair pair, Query query);

// The most that SQLite allocates for a new connection that runs the query once.
Score query_peak_memory(Pair pair, Query query);

// The digest of all that one round returns on one side.
uint64_t query_digest(const Cache *cache, Query query);

// Fails the run unless two digests are equal, and are of something.
void check_same_answers(uint64_t ours, uint64_t peer, const char *subject);

#endif
