#include "race.h"

#include "run.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_LONG_ROUNDS = 3, LARGE_BLOCK_BYTES = 65536 };

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void samples_add(Samples *samples, double value) {
  size_t count = samples->count++;
  // The room is the next power of two.
  if (!(count & (count - 1)))
    samples->values = resize(samples->values, (count ? 2 * count : 1) * sizeof value);
  samples->values[count] = value;
}

static int compare_doubles(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double samples_quantile(Samples *samples, double fraction) {
  if (!samples->count) fail("nothing was measured");
  qsort(samples->values, samples->count, sizeof(double), compare_doubles);
  return samples->values[(size_t)(fraction * (double)(samples->count - 1))];
}

void samples_destroy(Samples *samples) {
  free(samples->values);
  *samples = (Samples){0};
}

double samples_take_median(Samples *samples) {
  double median = samples_quantile(samples, 0.5);
  samples_destroy(samples);
  return median;
}

int long_rounds(void) {
  return settings.form.rounds < MAX_LONG_ROUNDS ? settings.form.rounds : MAX_LONG_ROUNDS;
}

// glibc merges freed blocks at the next large allocation, which can take 100 ms after a big sort.
// That must not be charged to whoever runs next.
static double run_round(Contender contender) {
  sqlite3_free(sqlite3_malloc(LARGE_BLOCK_BYTES));
  return contender.round(contender.subject);
}

void race_many(const Contender *contenders, size_t count, int rounds, double *medians) {
  Samples *times = resize(NULL, count * sizeof *times);
  for (size_t i = 0; i < count; i++) times[i] = (Samples){0};
  for (int round = 0; round < rounds; round++)
    for (size_t i = 0; i < count; i++) samples_add(&times[i], run_round(contenders[i]));
  for (size_t i = 0; i < count; i++) medians[i] = samples_take_median(&times[i]);
  free(times);
}

Score race(Contender ours, Contender peer) {
  double medians[2];
  race_many((Contender[]){ours, peer}, 2, settings.form.rounds, medians);
  return (Score){medians[0], medians[1]};
}
