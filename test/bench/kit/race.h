// Timing. Contenders take turns, so that a busy moment on the machine falls on all of them.
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <stddef.h>

// Two figures of which the lower is the better.
typedef struct {
  double ours, peer;
} Score;

typedef struct {
  double *values;
  size_t count;
} Samples;

double seconds_now(void);

void samples_add(Samples *samples, double value);

// The value at a fraction of the sorted samples: 0.5 is the median and 1 the worst.
double samples_quantile(Samples *samples, double fraction);

void samples_destroy(Samples *samples);

// Also destroys the samples.
double samples_take_median(Samples *samples);

// A round times the part of its work that counts, checks its answers, and returns the seconds.
typedef struct {
  double (*round)(void *subject);
  void *subject;
} Contender;

// Jobs that take seconds each get fewer rounds.
int long_rounds(void);

void race_many(const Contender *contenders, size_t count, int rounds, double *medians);
Score race(Contender ours, Contender peer);

#endif
