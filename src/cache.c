#include "cache.h"

#include "index.h"

/* Writes take times of use this far apart, so that loaded records fall into place among reads. */
#define USES_PER_SEQ 4096
#define SMALL_UNDO_BYTES ((size_t)64 << 10)
#define HELD_PER_UNDO_BYTE 16

typedef struct {
  Handle handle;
  bool added;
} Change;

void cache_clear(Cache *cache) {
  index_drop_all(cache);
  keymap_clear(&cache->keys, cache->slab.host);
  slab_clear(&cache->slab);
  buffer_free(&cache->undo, cache->slab.host);
  cache->undo_tidy_size = 0;
  cache->census = (Census){0};
  cache->changes++;
}

size_t cache_memory(const Cache *cache) {
  size_t memory = slab_memory(&cache->slab) + cache->keys.capacity * sizeof(KeySlot);
  for (int id = 0; id < INDEXES; id++) memory += cache->indexes[id].tree.memory;
  return memory + cache->undo.capacity;
}

void cache_read(const Cache *cache, Handle handle, Entry *entry) {
  entry->handle = handle;
  const Slab *slab = &cache->slab;
  record_read(slab_bytes(slab, handle), slab_page(slab, handle)->slot_size, &entry->record);
}

bool cache_find(const Cache *cache, const Key *key, Kind lane, Entry *entry) {
  KeyProbe probe = keymap_probe(&cache->keys, key->hash);
  for (Handle handle; (handle = keymap_next(&probe));) {
    cache_prefetch(cache, handle);
    cache_read(cache, handle, entry);
    if (entry->record.kind == lane && value_equal(&entry->record.key, &key->value)) return true;
  }
  entry->handle = 0;
  return false;
}

static Shelf shelf_for(const Record *record) {
  if (!record_is_head(record)) return SHELF_PAST;
  return record->kind == KIND_CLAIM ? SHELF_CLAIMS : SHELF_LIVE;
}

static void census_count(Census *census, const Record *record, int64_t step) {
  Shelf shelf = shelf_for(record);
  if (shelf == SHELF_LIVE) {
    census->heads += step;
    census->head_bytes += step * record_bytes(record);
  }
  if (shelf == SHELF_CLAIMS) census->claims += step;
  if (shelf == SHELF_PAST && record->kind == KIND_VALUE) census->closed += step;
  if (record->kind == KIND_RENEW_MARK) census->renew_marks += step;
}

static void link_record(Cache *cache, Handle handle, const Record *record, uint64_t hash) {
  bool head = record_is_head(record);
  slab_activate(&cache->slab, handle, head ? record->last : closed_due(record));
  if (head) keymap_insert(&cache->keys, hash, handle);
  if (cache->built_indexes) index_update(cache, handle, record, hash, true);
  census_count(&cache->census, record, 1);
  cache->changes++;
}

static void unlink_record(Cache *cache, Handle handle, const Record *record, uint64_t hash) {
  slab_deactivate(&cache->slab, handle);
  if (record_is_head(record)) keymap_remove(&cache->keys, hash, handle);
  if (cache->built_indexes) index_update(cache, handle, record, hash, false);
  census_count(&cache->census, record, -1);
  cache->changes++;
}

static int64_t written_use(const Record *record) {
  return later(record->seq, record->renewed_seq) * USES_PER_SEQ;
}

/* Gives 0 when out of memory. */
static Handle store_record(Cache *cache, const Record *record, uint64_t hash, int64_t use) {
  Encoding encoding;
  record_encode(record, &encoding);
  if (record_is_head(record) && keymap_reserve(&cache->keys, cache->slab.host, hash)) return 0;
  Handle handle = slab_take(&cache->slab, shelf_for(record), encoding.size);
  if (!handle) return 0;
  record_write(record, &encoding, slab_bytes(&cache->slab, handle));
  slab_set_use(&cache->slab, handle, use);
  cache->last_use = later(cache->last_use, use);
  link_record(cache, handle, record, hash);
  return handle;
}

TtlStatus cache_load(Cache *cache, const Record *record, uint64_t hash) {
  return store_record(cache, record, hash, written_use(record)) ? TTL_OK : TTL_NO_MEMORY;
}

static Change *changes_at(const Cache *cache, size_t point) {
  return (Change *)(void *)(cache->undo.data + point);
}

static void log_change(Cache *cache, Handle handle, bool added) {
  *changes_at(cache, cache->undo.size) = (Change){handle, added};
  cache->undo.size += sizeof(Change);
}

TtlStatus cache_add(Cache *cache, const Record *record, uint64_t hash, bool is_use) {
  TRY(buffer_reserve(&cache->undo, cache->slab.host, sizeof(Change)));
  int64_t use = is_use ? later(cache->last_use + 1, written_use(record))
                       : written_use(record) + cache->use_lead;
  Handle handle = store_record(cache, record, hash, use);
  if (!handle) return TTL_NO_MEMORY;
  log_change(cache, handle, true);
  return TTL_OK;
}

TtlStatus cache_remove(Cache *cache, const Entry *entry, uint64_t hash) {
  TRY(buffer_reserve(&cache->undo, cache->slab.host, sizeof(Change)));
  unlink_record(cache, entry->handle, &entry->record, hash);
  log_change(cache, entry->handle, false);
  cache->removed_bytes += slab_page(&cache->slab, entry->handle)->slot_size;
  return TTL_OK;
}

TtlStatus cache_track_use(Cache *cache) {
  if (cache->slab.tracks_use) return TTL_OK;
  TRY(slab_track_use(&cache->slab));
  Entry entry = {0};
  for (Handle handle = 0; (handle = slab_next(&cache->slab, ON_LIVE, handle));) {
    cache_read(cache, handle, &entry);
    slab_set_use(&cache->slab, handle, written_use(&entry.record));
  }
  return TTL_OK;
}

void cache_use(Cache *cache, Handle handle) {
  if (cache->slab.tracks_use) slab_set_use(&cache->slab, handle, ++cache->last_use);
}

void cache_pass_uses(Cache *cache, int64_t seq) {
  cache->use_lead = later(cache->last_use - seq * USES_PER_SEQ, 0);
}

uint64_t cache_read_hashed(const Cache *cache, Handle handle, Entry *entry) {
  cache_read(cache, handle, entry);
  return key_hash(&cache->secret, &entry->record.key);
}

void cache_undo(Cache *cache, size_t point) {
  while (cache->undo.size > point) {
    cache->undo.size -= sizeof(Change);
    Change change = *changes_at(cache, cache->undo.size);
    Entry entry;
    uint64_t hash = cache_read_hashed(cache, change.handle, &entry);
    if (change.added) {
      unlink_record(cache, change.handle, &entry.record, hash);
      slab_give_back(&cache->slab, change.handle);
      cache->undone++;
    } else {
      link_record(cache, change.handle, &entry.record, hash);
    }
  }
}

void cache_tidy(Cache *cache, size_t point) {
  size_t end = cache->undo.size;
  /* Either the log or what it holds on to must have grown enough to pay for a pass. */
  bool is_long = end - point >= SMALL_UNDO_BYTES + cache->undo_tidy_size;
  if (!is_long && cache->removed_bytes / HELD_PER_UNDO_BYTE < SMALL_UNDO_BYTES + end - point)
    return;
  cache->removed_bytes = 0;
  cache->undo.size = point;
  for (size_t at = point; at < end; at += sizeof(Change)) {
    Change change = *changes_at(cache, at);
    const Page *page = slab_page(&cache->slab, change.handle);
    bool came_and_went =
        !((change.added ? page->active : page->taken) >> change.handle % PAGE_SLOTS & 1);
    if (!came_and_went) log_change(cache, change.handle, change.added);
    if (came_and_went && change.added) slab_give_back(&cache->slab, change.handle);
  }
  cache->undo_tidy_size = (cache->undo.size - point) / 4 * 5;
}

/* Empties a sparse page into others. Without memory it just stays. */
static void vacate_page(Cache *cache, uint32_t page) {
  for (uint64_t slots = slab_vacate(&cache->slab, page); slots; slots &= slots - 1) {
    Handle handle = page * PAGE_SLOTS + lowest_slot(slots);
    Entry entry;
    uint64_t hash = cache_read_hashed(cache, handle, &entry);
    if (!store_record(cache, &entry.record, hash, slab_use(&cache->slab, handle))) return;
    unlink_record(cache, handle, &entry.record, hash);
    slab_give_back(&cache->slab, handle);
  }
}

/* Does work in proportion to `steps`, so that no small commit is slow. */
static void return_memory(Cache *cache, size_t steps) {
  for (size_t step = 0; step < steps && step < SHARDS; step++) {
    keymap_shrink(&cache->keys, cache->slab.host, cache->next_shard++ % SHARDS);
  }
  for (size_t step = 0; step < steps && step < cache->slab.page_count; step++) {
    if (!slab_is_sparse(&cache->slab)) return;
    vacate_page(cache, cache->next_page++ % cache->slab.page_count + 1);
  }
}

void cache_commit(Cache *cache) {
  size_t removed = cache->undone;
  for (size_t at = 0; at < cache->undo.size; at += sizeof(Change)) {
    Change change = *changes_at(cache, at);
    if (!change.added) slab_give_back(&cache->slab, change.handle);
    removed += !change.added;
  }
  cache->undo.size = cache->undo_tidy_size = cache->removed_bytes = cache->undone = 0;
  if (cache->undo.capacity > SMALL_UNDO_BYTES) buffer_free(&cache->undo, cache->slab.host);
  if (!cache->slab.taken_bytes && cache->slab.page_count > 1) cache_clear(cache);
  return_memory(cache, removed);
}

bool cache_is_sound(const Cache *cache) {
  bool sound = slab_is_sound(&cache->slab) && index_is_sound(cache);
  Census census = {0};
  for (Handle handle = 0; (handle = slab_next(&cache->slab, ON_ANY, handle));) {
    Entry entry, found;
    uint64_t hash = cache_read_hashed(cache, handle, &entry);
    census_count(&census, &entry.record, 1);
    if (!record_is_head(&entry.record)) continue;
    cache_find(cache, &(Key){entry.record.key, hash}, entry.record.kind, &found);
    sound &= (found.handle == handle) & (slab_due(&cache->slab, handle) == entry.record.last);
  }
  return sound & (memcmp(&census, &cache->census, sizeof census) == 0);
}
