// Timing. The sides take turns, so that a busy moment on the machine falls on both.
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include "cache.h"

typedef struct {
  double side[SIDES];
} Score;

// A turn times the part of its work that counts, checks its answers, and gives the seconds.
typedef double Turn(void *subject, Side side);

// Gives the mean of each side's turns. A median would leave out a store's rarer merges.
Score race(Turn *turn, void *subject, int rounds);

// Gives one round's part of a count for a whole race of the full form. It is at least 1.
size_t share_of_round(size_t full);

#endif
