/* Runs and sets of buckets, by which a connection knows what it has loaded. */
#ifndef TTL_COVERAGE_H
#define TTL_COVERAGE_H

#include "key.h"

/* A run of buckets. */
typedef struct {
  uint32_t first, count;
} Span;

#define ALL_BUCKETS ((Span){0, BUCKETS})

/* A set of buckets. */
typedef struct {
  uint64_t bits[BUCKETS / 64];
  uint32_t count;
} Coverage;

bool covers_span(const Coverage *coverage, Span span);
void cover_span(Coverage *coverage, Span span);

static inline bool span_has(Span span, uint32_t bucket) {
  return bucket - span.first < span.count;
}

static inline bool covers(const Coverage *coverage, uint32_t bucket) {
  return coverage->count == BUCKETS || coverage->bits[bucket / 64] >> bucket % 64 & 1;
}

static inline bool covers_all(const Coverage *coverage) {
  return coverage->count == BUCKETS;
}

#endif
