/* The cache's hash table, and its eviction by the CLOCK algorithm. */
#include "lsm/cache.h"

#include "lsm/tuning.h"

/* About what SQLite and malloc add to a block. */
#define ALLOCATION_OVERHEAD 24
/* Under a heap limit the cache leaves this much for the host, and for the engine's own work. */
#define RESERVED_HEADROOM ((size_t)8 << 20)
#define BYTES_BETWEEN_CHECKS ((size_t)128 << 10)
/* The hand takes neighbouring slots in stretches, and then jumps. Going straight round would leave
 * the table empty behind it and crowded ahead. */
#define HAND_STRETCH 8
#define ADMITTED_ONE_IN 13 /* a prime, so that a loop over a few keys takes turns */

TtlCache *cache_open(const TtlHost *host) {
  TtlCache *cache = allocate_zeroed(host, sizeof *cache);
  if (!cache) return NULL;
  cache->host = *host;
  cache->limit = cache->allowed = DEFAULT_CACHE_BYTES;
  return cache;
}

void cache_close(TtlCache *cache) {
  if (!cache) return;
  TTL_ASSERT(!cache->count);
  cache->host.release(cache->slots);
  cache->host.release(cache);
}

void cache_release(CacheItem *item) {
  TTL_ASSERT(!item || item->references);
  if (item && !--item->references) item->owner->cache->host.release(item);
}

static size_t cache_cost(const CacheItem *item) {
  return item->size + ALLOCATION_OVERHEAD;
}

static size_t cache_after(const TtlCache *cache, size_t at) {
  return at + 1 == cache->capacity ? 0 : at + 1;
}

void cache_remove(TtlCache *cache, CacheSlot *slot) {
  CacheItem *item = slot->item;
  TTL_ASSERT(item && item->owner->bytes >= cache_cost(item));
  item->owner->bytes -= cache_cost(item);
  cache->bytes -= cache_cost(item);
  cache->count--;
  cache_release(item);
  /* Pull back each later slot that the hole would cut off from its home. */
  size_t hole = (size_t)(slot - cache->slots);
  for (size_t at = cache_after(cache, hole); cache->slots[at].item; at = cache_after(cache, at)) {
    if (at - cache_home(cache, cache->slots[at].hash) >= at - hole) {
      cache->slots[hole] = cache->slots[at];
      hole = at;
    }
  }
  cache->slots[hole].item = NULL;
}

static void cache_place(TtlCache *cache, CacheSlot slot) {
  TTL_ASSERT(cache->count < cache->capacity);
  size_t at = cache_home(cache, slot.hash);
  while (cache->slots[at].item) at = cache_after(cache, at);
  cache->slots[at] = slot;
}

/* Makes the table half full. Without memory it stays as it is. */
static void cache_refit(TtlCache *cache) {
  size_t capacity = cache->count * 2 + 64, old_capacity = cache->capacity;
  CacheSlot *slots = allocate_zeroed(&cache->host, capacity * sizeof *slots), *old = cache->slots;
  if (!slots) return;
  cache->slots = slots;
  cache->capacity = capacity;
  for (size_t at = 0; at < old_capacity; at++) {
    if (old[at].item) cache_place(cache, old[at]);
  }
  cache->host.release(old);
}

static void cache_shrink_if_sparse(TtlCache *cache) {
  if (cache->capacity > 8 * cache->count + 64) cache_refit(cache);
}

static void cache_evict_one(TtlCache *cache) {
  for (;; cache->hand++) {
    uint32_t stretch = (uint32_t)(cache->hand / HAND_STRETCH) * UINT32_C(0x9e3779b9);
    size_t at = cache_home(cache, stretch) + cache->hand % HAND_STRETCH;
    CacheSlot *slot = &cache->slots[at < cache->capacity ? at : at - cache->capacity];
    if (!slot->item || slot->credit--) continue;
    cache->hand++;
    cache_remove(cache, slot);
    return;
  }
}

static size_t cache_total(const TtlCache *cache) {
  return cache->bytes + cache->capacity * sizeof(CacheSlot);
}

static void cache_trim(TtlCache *cache, size_t allowed) {
  while (cache->count && cache_total(cache) > allowed) {
    cache_evict_one(cache);
    cache_shrink_if_sparse(cache);
  }
}

void cache_set_limit(TtlCache *cache, size_t limit) {
  cache->limit = cache->allowed = limit;
  cache_trim(cache, limit);
}

static void cache_heed_host(TtlCache *cache) {
  size_t headroom = cache->host.headroom(), total = cache_total(cache);
  size_t available = headroom < SIZE_MAX - total ? total + headroom : SIZE_MAX;
  available -= available / 2 < RESERVED_HEADROOM ? available / 2 : RESERVED_HEADROOM;
  cache->allowed = available < cache->limit ? available : cache->limit;
  cache->unchecked = 0;
}

static bool cache_is_too_large(const TtlCache *cache, size_t size) {
  return size > cache->allowed / 4;
}

bool cache_admits(TtlCache *cache, size_t size) {
  if (cache_is_too_large(cache, size)) return false;
  return cache_total(cache) + size <= cache->allowed || ++cache->offers % ADMITTED_ONE_IN == 0;
}

void *cache_new_item(CacheOwner *owner, size_t size) {
  CacheItem *item = size <= UINT32_MAX ? owner->cache->host.resize(NULL, size) : NULL;
  if (item) *item = (CacheItem){owner, (uint32_t)size, 1};
  return item;
}

static bool cache_is_crowded(const TtlCache *cache) {
  return cache->count >= cache->capacity / 4 * 3;
}

void cache_insert(CacheItem *item, CachedKind kind, uint32_t hash, uint8_t credit) {
  TtlCache *cache = item->owner->cache;
  size_t cost = cache_cost(item);
  cache->unchecked += cost;
  if (cache->unchecked >= BYTES_BETWEEN_CHECKS) cache_heed_host(cache);
  if (cache_is_too_large(cache, cost)) return;
  cache_trim(cache, cache->allowed - cost);
  if (cache_is_crowded(cache)) {
    /* For a moment both tables are in memory, and that counts against the limit too. */
    if (cache_total(cache) + cost + 2 * cache->count * sizeof(CacheSlot) <= cache->allowed)
      cache_refit(cache);
    if (!cache->capacity) return;
    if (cache_is_crowded(cache)) cache_evict_one(cache);
  }
  cache_place(cache, (CacheSlot){item, hash, (uint8_t)kind, credit});
  item->references++;
  item->owner->bytes += cost;
  cache->bytes += cost;
  cache->count++;
}

void cache_forget(CacheOwner *owner, CachedKind kind, uint32_t hash) {
  for (CacheSlot *slot; (slot = cache_probe(owner, kind, hash, NULL));)
    cache_remove(owner->cache, slot);
}

void cache_forget_key(CacheOwner *owner, uint32_t hash) {
  cache_forget(owner, CACHED_KEY, hash);
  cache_forget(owner, CACHED_VALUE, hash);
}

void cache_forget_all(CacheOwner *owner) {
  TtlCache *cache = owner->cache;
  if (!owner->bytes) return;
  for (size_t at = 0; owner->bytes; at = cache_after(cache, at)) {
    CacheSlot *slot = &cache->slots[at];
    while (slot->item && slot->item->owner == owner) cache_remove(cache, slot);
  }
  cache_shrink_if_sparse(cache);
}
