/* Checksums and keyed hashes, which both come from xxHash. */
#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* These hashes are stored, and XXH3 gave other results before 0.8.0. */
#if XXH_VERSION_NUMBER < 800
#error "ttlstore needs xxHash 0.8.0 or later, whose XXH3 is stable"
#endif

uint64_t secret_hash(const Secret *secret, Slice bytes) {
  return XXH3_64bits_withSecret(bytes.bytes, bytes.size, secret->bytes, sizeof secret->bytes);
}

uint64_t checksum(const uint8_t *bytes, size_t size, int64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, (uint64_t)seed);
}
