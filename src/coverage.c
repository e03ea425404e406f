#include "coverage.h"

/* Spans are aligned powers of two: either part of one word of bits, or whole words. */
static uint64_t span_mask(Span span) {
  return span.count >= 64 ? UINT64_MAX : ((UINT64_C(1) << span.count) - 1) << span.first % 64;
}

bool covers_span(const Coverage *coverage, Span span) {
  for (uint32_t word = span.first / 64; word * 64 < span.first + span.count; word++) {
    if (span_mask(span) & ~coverage->bits[word]) return false;
  }
  return true;
}

void cover_span(Coverage *coverage, Span span) {
  for (uint32_t word = span.first / 64; word * 64 < span.first + span.count; word++) {
    coverage->count += (uint32_t)__builtin_popcountll(span_mask(span) & ~coverage->bits[word]);
    coverage->bits[word] |= span_mask(span);
  }
}
