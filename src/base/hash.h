/* Hashes and checksums, all of them XXH3. */
#ifndef TTL_HASH_H
#define TTL_HASH_H

#include "base/bytes.h"

/* Random for each store, so that strangers cannot prepare keys that collide. */
typedef struct {
  uint8_t bytes[192];
} Secret;

uint64_t secret_hash(const Secret *secret, Slice bytes);
uint64_t checksum(const uint8_t *bytes, size_t size, int64_t seed);

#endif
