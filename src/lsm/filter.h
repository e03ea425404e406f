/* Bloom filters, in which all of a key's bits lie in one cache line. */
#ifndef TTL_FILTER_H
#define TTL_FILTER_H

#include "base/bytes.h"

#define FILTER_LINE_BYTES 64
#define FILTER_BITS_PER_KEY 12 /* about one wrong "maybe" in 200 */
#define FILTER_PROBES 6

static inline size_t filter_size(size_t keys) {
  return (keys * FILTER_BITS_PER_KEY + 511) / 512 * FILTER_LINE_BYTES;
}

static inline size_t filter_line(size_t size, uint32_t hash) {
  return (size_t)((uint64_t)hash * (size / FILTER_LINE_BYTES) >> 32) * FILTER_LINE_BYTES;
}

/* Nine bits for each probe, from the top down. */
static inline uint64_t filter_probes(uint32_t hash) {
  return hash * UINT64_C(0x9e3779b97f4a7c15);
}

static inline void filter_add(uint8_t *filter, size_t size, uint32_t hash) {
  uint8_t *line = filter + filter_line(size, hash);
  uint64_t bits = filter_probes(hash);
  for (int i = 0; i < FILTER_PROBES; i++, bits <<= 9)
    line[bits >> 58] |= (uint8_t)(1 << (bits >> 55 & 7));
}

static inline bool filter_may_have(Slice filter, uint32_t hash) {
  if (filter.size < FILTER_LINE_BYTES) return false;
  const uint8_t *line = filter.bytes + filter_line(filter.size, hash);
  uint64_t bits = filter_probes(hash);
  unsigned all = 1;
  for (int i = 0; i < FILTER_PROBES; i++, bits <<= 9)
    all &= (unsigned)line[bits >> 58] >> (bits >> 55 & 7);
  return all;
}

#endif
