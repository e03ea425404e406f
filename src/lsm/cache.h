/*
 * The cache that a connection's stores share: hot keys, large values and blocks, under one limit of
 * bytes.
 *
 * It may forget anything at any time, and nothing fails because it has no room. An item has credit,
 * which each hit adds to. To make room, a hand goes round taking credit, and evicts those with
 * none.
 */
#ifndef TTL_CACHE_H
#define TTL_CACHE_H

#include "base/bytes.h"

typedef struct TtlCache TtlCache;

/* Whose items they are. */
typedef struct {
  TtlCache *cache;
  size_t bytes;
} CacheOwner;

/* The start of a block of memory that is freed with its last reference. */
typedef struct {
  CacheOwner *owner;
  uint32_t size, references;
} CacheItem;

typedef enum { CACHED_KEY, CACHED_VALUE, CACHED_BLOCK } CachedKind;

typedef struct {
  CacheItem *item;
  uint32_t hash;
  uint8_t kind, credit;
} CacheSlot;

#define MAX_CREDIT 3

/* A hash table with linear probing. */
struct TtlCache {
  TtlHost host;
  CacheSlot *slots;
  size_t capacity, count, hand;
  size_t limit, bytes;
  size_t allowed;   /* the limit, or less while the host is short of memory */
  size_t offers;    /* to cache_admits(), while full */
  size_t unchecked; /* bytes added since the host was last asked about that */
};

TtlCache *cache_open(const TtlHost *host);
void cache_close(TtlCache *cache);
void cache_set_limit(TtlCache *cache, size_t limit);

/* Whether to cache a large value, or a key that was only written. A full cache takes only a few, so
 * that it changes slowly under those that are used once, while one used often soon gets in. */
bool cache_admits(TtlCache *cache, size_t size);
/* An item of `size` bytes with one reference, or NULL. It is not yet in the cache. */
void *cache_new_item(CacheOwner *owner, size_t size);
/* Accepts NULL. */
void cache_release(CacheItem *item);
/* Takes a reference of its own, if it finds room. */
void cache_insert(CacheItem *item, CachedKind kind, uint32_t hash, uint8_t credit);
void cache_remove(TtlCache *cache, CacheSlot *slot);
/* Removes the owner's items of one kind that have this hash. */
void cache_forget(CacheOwner *owner, CachedKind kind, uint32_t hash);
/* The same for keys and their large values. */
void cache_forget_key(CacheOwner *owner, uint32_t hash);
void cache_forget_all(CacheOwner *owner);

static inline size_t cache_home(const TtlCache *cache, uint32_t hash) {
  return (size_t)((uint64_t)hash * cache->capacity >> 32);
}

/* The next slot after `slot` that may be the one wanted. Start with NULL. */
static inline CacheSlot *cache_probe(const CacheOwner *owner, CachedKind kind, uint32_t hash,
                                     CacheSlot *slot) {
  const TtlCache *cache = owner->cache;
  if (!owner->bytes) return NULL;
  for (slot = slot ? slot + 1 : cache->slots + cache_home(cache, hash);; slot++) {
    if (slot == cache->slots + cache->capacity) slot = cache->slots;
    if (!slot->item) return NULL;
    if (slot->hash == hash && slot->kind == kind && slot->item->owner == owner) return slot;
  }
}

static inline void cache_note_hit(CacheSlot *slot) {
  if (slot->credit < MAX_CREDIT) slot->credit++;
}

#endif
