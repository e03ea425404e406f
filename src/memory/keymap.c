/* Inserting into and removing from the hash index, and resizing its shards. */
#include "memory/keymap.h"

static Shard *shard_of(Keymap *map, uint64_t hash) {
  return &map->shards[hash >> 56];
}

static void shard_put(Shard *shard, KeySlot slot) {
  TTL_ASSERT(slot.handle && shard->size + 1 < shard->capacity);
  uint32_t at = shard_home(shard, slot.tag);
  while (shard->slots[at].handle) at = shard_step(shard, at);
  shard->slots[at] = slot;
  shard->size++;
}

/* Shards run from 60% to 80% full: a key's share of them is a tenth of its memory. */
static TtlStatus shard_refit(Keymap *map, const TtlHost *host, Shard *shard, uint32_t size) {
  Shard fitted = {.capacity = size + size / 3 * 2 + 8};
  fitted.slots = allocate_zeroed(host, fitted.capacity * sizeof *fitted.slots);
  if (!fitted.slots) return TTL_NO_MEMORY;
  for (uint32_t at = 0; at < shard->capacity; at++) {
    if (shard->slots[at].handle) shard_put(&fitted, shard->slots[at]);
  }
  host->release(shard->slots);
  map->capacity = map->capacity - shard->capacity + fitted.capacity;
  *shard = fitted;
  return TTL_OK;
}

void keymap_clear(Keymap *map, const TtlHost *host) {
  if (!map->capacity) return;
  for (uint32_t shard = 0; shard < SHARDS; shard++) host->release(map->shards[shard].slots);
  memset(map, 0, sizeof *map);
}

TtlStatus keymap_reserve(Keymap *map, const TtlHost *host, uint64_t hash) {
  Shard *shard = shard_of(map, hash);
  if (shard->size < shard->capacity / 5 * 4) return TTL_OK;
  return shard_refit(map, host, shard, shard->size);
}

void keymap_shrink(Keymap *map, const TtlHost *host, uint32_t index) {
  Shard *shard = &map->shards[index];
  /* If there is no memory for a smaller table, the larger one serves. */
  if (shard->capacity > 4 * shard->size + 16) (void)shard_refit(map, host, shard, shard->size);
}

void keymap_insert(Keymap *map, uint64_t hash, Handle handle) {
  shard_put(shard_of(map, hash), (KeySlot){keymap_probe(map, hash).tag, handle});
}

void keymap_remove(Keymap *map, uint64_t hash, Handle handle) {
  Shard *shard = shard_of(map, hash);
  uint32_t hole = keymap_probe(map, hash).at;
  while (shard->slots[hole].handle != handle) hole = shard_step(shard, hole);
  /* Pull back each later slot that the hole would cut off from its home. */
  for (uint32_t at = shard_step(shard, hole); shard->slots[at].handle; at = shard_step(shard, at)) {
    if (at - shard_home(shard, shard->slots[at].tag) >= at - hole) {
      shard->slots[hole] = shard->slots[at];
      hole = at;
    }
  }
  shard->slots[hole] = (KeySlot){0};
  shard->size--;
}
