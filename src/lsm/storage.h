/* What every part of one map needs: memory, rows, its share of the cache, and how to hash a key. */
#ifndef TTL_STORAGE_H
#define TTL_STORAGE_H

#include "lsm/cache.h"
#include "lsm/rows.h"

/* The length of the key's stem, or 0 if it has none. Filters hold stems, so a search for one stem
 * can pass over most runs. No stem may begin another. A key that is all stem can be cached. */
typedef size_t StemLength(Slice key);

typedef struct {
  const TtlHost *host;
  Rows *rows;
  CacheOwner cached;
  StemLength *stem_length;
  Secret secret;
} Storage;

static inline uint32_t storage_hash(const Storage *storage, Slice bytes) {
  return (uint32_t)secret_hash(&storage->secret, bytes);
}

#endif
