// A store and a plain table with the same layout, and the races that many sections run on them.
#ifndef BENCH_PAIR_H
#define BENCH_PAIR_H

#include "drill.h"

// As the results name the peer of a store with history.
#define PLAIN_WITH_HISTORY "plain table with history"

typedef struct {
  Cache *ours, *plain;
} Pair;

// Adds new keys. A plain table gets them in sorted order and its index afterwards, which is quick
// and leaves it unfragmented.
void cache_fill(Cache *cache, size_t keys);

// Overwrites as many random keys as the cache has, so that compaction is under way.
void cache_age(Cache *cache);

// The memory for each of LARGE keys, in an aged temp store or a fresh table in memory.
double cache_bytes_a_key(Side side);

// Both sides hold the same keys, values and deadlines.
Pair pair_create(Layout layout, size_t keys);

// The store is aged, and the plain table left fresh.
Pair pair_create_aged(Layout layout, size_t keys);

void pair_destroy(Pair pair);

// An aged pair of files with LARGE keys, built once for all the sections that only overwrite them.
Pair shared_pair(void);
void shared_pair_destroy(void);

// Runs a drill once on each side, for its effect.
void pair_run(Pair pair, Drill drill);

// The same drill on both sides.
Score pair_race(Pair pair, Drill drill);

// For batched sets. The store does `multiple` times as many, so that its rounds take in its rarer
// compactions.
Score pair_race_sets(Pair pair, Drill drill, size_t multiple);

// Reports open, one get and close, then the same with a set, on the keys that `mix` selects.
void pair_report_visits(Pair pair, Mix mix, double goal, const char *subject);

#endif
