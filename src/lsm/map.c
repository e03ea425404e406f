/* A map's look-ups, changes and counts. A look-up tries the cache, the buffer and then the runs. */
#include "lsm/map.h"

#include "lsm/map_state.h"

Map *map_open(const TtlHost *host, Rows *rows, TtlCache *cache, StemLength *stem_length) {
  Map *map = allocate_zeroed(host, sizeof *map);
  if (!map) return NULL;
  map->storage =
      (Storage){.host = host, .rows = rows, .cached.cache = cache, .stem_length = stem_length};
  return map;
}

void map_forget(Map *map) {
  manifest_free(&map->manifest, &map->storage);
  write_buffer_clear(&map->buffer, map->storage.host);
  cache_forget_all(&map->storage.cached);
  map->phase = MAP_UNREAD;
  map->layout++;
  map->log_row = 0;
  map->logged_bytes = map->log_overhead = map->header.size = 0;
}

void map_close(Map *map) {
  if (!map) return;
  const TtlHost *host = map->storage.host;
  map_forget(map);
  write_buffer_free(&map->buffer, host);
  buffer_free(&map->header, host);
  buffer_free(&map->row, host);
  buffer_free(&map->value, host);
  buffer_free(&map->last_key, host);
  host->release(map);
}

size_t map_memory(const Map *map) {
  return sizeof *map + map->storage.cached.bytes + write_buffer_memory(&map->buffer) +
         map->manifest.runs.capacity + map->row.capacity + map->value.capacity;
}

/* ---- Cached keys ----
 * The item holds an entry, which may say that the key does not exist. */

static CacheSlot *find_cached_key(const Map *map, uint32_t hash, Entry *entry) {
  const CacheOwner *owner = &map->storage.cached;
  for (CacheSlot *slot = NULL; (slot = cache_probe(owner, CACHED_KEY, hash, slot));) {
    const uint8_t *bytes = (const uint8_t *)slot->item;
    __builtin_prefetch(bytes + 64);
    Reader reader = {bytes + sizeof(CacheItem), bytes + slot->item->size, false};
    Entry cached;
    if (!entry_get(&reader, &cached) || !slice_equal(cached.key, entry->key)) continue;
    *entry = cached;
    return slot;
  }
  return NULL;
}

/* Leaves a little room, so that a later value of about the same size fits in its place. */
static size_t cached_key_size(const Entry *entry) {
  return (sizeof(CacheItem) + entry_room(entry) + 7) / 8 * 8;
}

static void cache_key(Map *map, uint32_t hash, const Entry *entry) {
  CacheItem *item = cache_new_item(&map->storage.cached, cached_key_size(entry));
  if (!item) return;
  entry_put((uint8_t *)(item + 1), entry);
  cache_insert(item, CACHED_KEY, hash, 0);
  cache_release(item);
}

static void update_cached_key(Map *map, const Entry *entry) {
  uint32_t hash = storage_hash(&map->storage, entry->key);
  cache_forget(&map->storage.cached, CACHED_VALUE, hash);
  CacheSlot *slot = find_cached_key(map, hash, &(Entry){.key = entry->key});
  size_t size = cached_key_size(entry);
  if (slot && entry->exists && size <= slot->item->size && size + 32 >= slot->item->size) {
    entry_put((uint8_t *)(slot->item + 1), entry);
    return;
  }
  if (slot) cache_remove(map->storage.cached.cache, slot);
  /* One call that writes a great many keys says nothing about which are hot. */
  if (entry->exists && map->phase != MAP_SPILLED && cache_admits(map->storage.cached.cache, size))
    cache_key(map, hash, entry);
}

/* ---- Reading and writing ---- */

/* Whether the key differs from the last one only near its end, as in a walk through the keys. */
static bool is_near_last_key(const Map *map, Slice key) {
  size_t shared = key.size > 4 ? key.size - 3 : key.size;
  return slice_starts_with(buffer_slice(&map->last_key), (Slice){key.bytes, shared});
}

static TtlStatus search_runs(Map *map, const Target *target, Entry *entry) {
  bool keeps_block = is_near_last_key(map, target->key), found = false;
  TRY(buffer_set(&map->last_key, map->storage.host, target->key));
  for (size_t i = manifest_count(&map->manifest); i-- && !found;) {
    TRY(run_get(&map->storage, manifest_run(&map->manifest, i), target, keeps_block, entry,
                &map->value, &found));
  }
  if (!found) *entry = (Entry){.key = target->key};
  return TTL_OK;
}

TtlStatus map_get(Map *map, Slice key, bool remember, Slice *value, bool *exists) {
  TTL_ASSERT(map->storage.stem_length(key));
  uint32_t hash = storage_hash(&map->storage, key);
  Entry entry = {.key = key};
  CacheSlot *slot = find_cached_key(map, hash, &entry);
  if (slot) {
    cache_note_hit(slot);
  } else {
    size_t stem = map->storage.stem_length(key);
    Target target = {key, true, hash};
    bool is_buffered;
    if (stem != key.size) target.stem_hash = storage_hash(&map->storage, (Slice){key.bytes, stem});
    TRY(write_buffer_find(&map->buffer, &map->storage, hash, &entry, &is_buffered));
    if (!is_buffered) TRY(search_runs(map, &target, &entry));
    if (remember && stem == key.size) cache_key(map, hash, &entry);
  }
  *value = entry.value;
  *exists = entry.exists;
  return TTL_OK;
}

TtlStatus map_put(Map *map, const Entry *entry) {
  TTL_ASSERT(map->phase != MAP_UNREAD);
  TTL_ASSERT(entry->key.size && (entry->existed || entry->exists));
  TRY(write_buffer_add(&map->buffer, map->storage.host, entry));
  if (map->phase == MAP_CURRENT) map->phase = MAP_CHANGED;
  if (map->storage.stem_length(entry->key) == entry->key.size) update_cached_key(map, entry);
  return TTL_OK;
}

/* ---- Large values ---- */

typedef struct {
  CacheItem item;
  int64_t id;
  uint8_t body[];
} CachedValue;

TtlStatus map_fetch(Map *map, Slice key, int64_t id, uint8_t *body, size_t size) {
  CacheOwner *owner = &map->storage.cached;
  uint32_t hash = storage_hash(&map->storage, key);
  size_t item_size = sizeof(CachedValue) + size;
  for (CacheSlot *slot = NULL; (slot = cache_probe(owner, CACHED_VALUE, hash, slot));) {
    const CachedValue *cached = (const CachedValue *)slot->item;
    if (cached->id != id || cached->item.size != item_size) continue;
    cache_note_hit(slot);
    memcpy(body, cached->body, size);
    return TTL_OK;
  }
  TRY(rows_fetch(map->storage.rows, id, body, size));
  CachedValue *cached =
      cache_admits(owner->cache, item_size) ? cache_new_item(owner, item_size) : NULL;
  if (!cached) return TTL_OK;
  cached->id = id;
  memcpy(cached->body, body, size);
  cache_insert(&cached->item, CACHED_VALUE, hash, 0);
  cache_release(&cached->item);
  return TTL_OK;
}

/* ---- Counting ---- */

TtlStatus map_count_before(Map *map, Slice key, int64_t *count) {
  TRY(write_buffer_sort(&map->buffer, map->storage.host));
  EntryList list = write_buffer_list(&map->buffer);
  *count = list_weight(&list, 0, list_rank(&list, key, false));
  for (size_t i = 0; i < manifest_count(&map->manifest); i++) {
    int64_t weight;
    TRY(run_weight_before(&map->storage, manifest_run(&map->manifest, i), key, &weight));
    *count = wrapping_add(*count, weight);
  }
  return TTL_OK;
}

TtlStatus map_count(Map *map, int64_t *count) {
  TRY(write_buffer_sort(&map->buffer, map->storage.host));
  EntryList list = write_buffer_list(&map->buffer);
  *count = list_weight(&list, 0, list.count);
  for (size_t i = 0; i < manifest_count(&map->manifest); i++) {
    const Run *run = manifest_run(&map->manifest, i);
    *count += run->weight - run->merged_weight;
  }
  return TTL_OK;
}
