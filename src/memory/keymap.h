/*
 * The hash index, from a key's hash to handles. It holds no keys: the caller compares them.
 *
 * It is 256 tables with linear probing, chosen by the top of the hash, so that growing moves a
 * 256th of the keys at a time.
 */
#ifndef TTL_KEYMAP_H
#define TTL_KEYMAP_H

#include "base/key.h"
#include "memory/slab.h"

#define SHARDS 256U

typedef struct {
  uint32_t tag; /* the low half of the hash */
  Handle handle;
} KeySlot;

typedef struct {
  KeySlot *slots;
  uint32_t size, capacity;
} Shard;

/* Empty when zeroed. */
typedef struct {
  Shard shards[SHARDS];
  size_t capacity;
} Keymap;

void keymap_clear(Keymap *map, const TtlHost *host);
/* Makes room for one more. Removing and then putting back needs none, until keymap_shrink(). */
TtlStatus keymap_reserve(Keymap *map, const TtlHost *host, uint64_t hash);
void keymap_insert(Keymap *map, uint64_t hash, Handle handle);
void keymap_remove(Keymap *map, uint64_t hash, Handle handle);
/* Gives up spare room in one shard. */
void keymap_shrink(Keymap *map, const TtlHost *host, uint32_t shard);

/* Steps through the handles that may have one hash. */
typedef struct {
  const Shard *shard;
  uint32_t tag, at;
} KeyProbe;

static inline uint32_t shard_home(const Shard *shard, uint32_t tag) {
  return (uint32_t)((uint64_t)tag * shard->capacity >> 32);
}

static inline uint32_t shard_step(const Shard *shard, uint32_t at) {
  return at + 1 == shard->capacity ? 0 : at + 1;
}

static inline KeyProbe keymap_probe(const Keymap *map, uint64_t hash) {
  const Shard *shard = &map->shards[hash >> 56];
  uint32_t tag = (uint32_t)hash;
  return (KeyProbe){shard, tag, shard_home(shard, tag)};
}

static inline Handle keymap_next(KeyProbe *probe) {
  if (!probe->shard->size) return 0;
  for (;;) {
    KeySlot slot = probe->shard->slots[probe->at];
    probe->at = shard_step(probe->shard, probe->at);
    if (!slot.handle || slot.tag == probe->tag) return slot.handle;
  }
}

#endif
