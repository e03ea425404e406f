#include "race.h"

enum { LARGE_BLOCK_BYTES = 65536 };

Score race(Turn *turn, void *subject, int rounds) {
  Score mean = {{0}};
  for (int round = 0; round < rounds; round++) {
    for (Side side = 0; side < SIDES; side++) {
      // glibc merges freed blocks at the next large allocation, which can take 100 ms after a big
      // sort. That must not be charged to whoever runs next.
      sqlite3_free(sqlite3_malloc(LARGE_BLOCK_BYTES));
      mean.side[side] += turn(subject, side) / rounds;
    }
  }
  return mean;
}

size_t share_of_round(size_t full) {
  size_t rounds = (size_t)settings.form.rounds;
  return (scaled(full) + rounds - 1) / rounds;
}
