#include "index.h"

#include "sort.h"
#include "ties.h"

#define IDLE_ALLOWANCE 1024

/* A place in an index, at a record that need not be in the cache. */
typedef struct {
  Place place;
  const Cache *cache;
  const Record *record;
} Probe;

static unsigned shelves_of(IndexId id) {
  if (id == TIMELINES) return ON_PAST;
  return id == LIVE_BY_KEY || id == LIVE_BY_DEADLINE ? ON_LIVE : ON_LIVE | ON_PAST;
}

static bool goes_by_key(IndexId id) {
  return id == LIVE_BY_KEY || id == ALL_BY_KEY;
}

static bool ties_by_position(IndexId id) {
  return id == TIMELINES || id == ALL_BY_UNTIL;
}

static Item time_item(bool has_time, int64_t time, int64_t seq) {
  if (!has_time) return (Item){.low = (uint64_t)seq};
  return (Item){.high = integer_order(time), .low = integer_order(seq)};
}

static uint64_t timeline_of(const TtlValue *key, uint64_t hash, Kind kind) {
  return hash ^ (key->type * 2U + (kind == KIND_RENEW_MARK));
}

/* False if the index leaves the record out. A number is taken too, for probing ALL_BY_NUMBER. */
static bool item_for(IndexId id, const Record *record, uint64_t hash, Item *item) {
  TtlValue number = record->key;
  switch (id) {
  case LIVE_BY_KEY:
  case ALL_BY_KEY: key_prefix(&record->key, &item->high, &item->low); break;
  case LIVE_BY_DEADLINE:
  case ALL_BY_DEADLINE:
    *item = time_item(record->last != NEVER, wrapping_add(record->last, 1), record->seq);
    break;
  case ALL_BY_SINCE: *item = time_item(true, record->since, record->seq); break;
  case ALL_BY_UNTIL:
    *item = time_item(record_has_until(record), record_until(record), record->seq);
    /* A key's versions that end together stay in order even if they arrived out of it. */
    if (item->high) item->low = integer_order(record->since);
    break;
  case ALL_BY_NUMBER: {
    bool numeric = key_as_number(&record->key, &number);
    item->high = real_order(number.type == TTL_REAL ? number.real : (double)number.integer);
    item->low = (uint64_t)record->seq;
    return numeric && record->kind == KIND_VALUE;
  }
  default:
    item->high = timeline_of(&record->key, hash, record->kind);
    item->low = integer_order(record->since);
    return true;
  }
  return record->kind == KIND_VALUE;
}

static int compare_positions(const Record *a, const Record *b) {
  if (a->since != b->since) return a->since < b->since ? -1 : 1;
  return (a->seq > b->seq) - (a->seq < b->seq);
}

static int tie_by_position(const Place *place, Handle other) {
  const Probe *probe = (const Probe *)place;
  Entry entry;
  cache_read(probe->cache, other, &entry);
  return compare_positions(probe->record, &entry.record);
}

static int tie_by_key(const Place *place, Handle other) {
  const Probe *probe = (const Probe *)place;
  Entry entry;
  cache_read(probe->cache, other, &entry);
  int order = key_compare(&probe->record->key, &entry.record.key);
  return order ? order : compare_positions(probe->record, &entry.record);
}

static bool probe_for(const Cache *cache, IndexId id, const Record *record, uint64_t hash,
                      Handle handle, Probe *probe) {
  *probe = (Probe){.cache = cache, .record = record};
  if (goes_by_key(id)) probe->place.tie = tie_by_key;
  if (ties_by_position(id)) probe->place.tie = tie_by_position;
  bool member = item_for(id, record, hash, &probe->place.item);
  probe->place.item.handle = handle;
  return member;
}

static bool probe_entry(const Cache *cache, IndexId id, Handle handle, Entry *entry, Probe *probe) {
  cache_read(cache, handle, entry);
  uint64_t hash = id == TIMELINES ? key_hash(&cache->secret, &entry->record.key) : 0;
  return probe_for(cache, id, &entry->record, hash, handle, probe);
}

/* ---- Building ---- */

static void index_drop(Cache *cache, IndexId id) {
  tree_clear(&cache->indexes[id].tree, cache->slab.host);
  cache->built_indexes &= ~(1U << id);
}

static TtlStatus index_build(Cache *cache, IndexId id) {
  const TtlHost *host = cache->slab.host;
  Buffer list = {0};
  TtlStatus status = TTL_OK;
  for (Handle handle = 0; !status && (handle = slab_next(&cache->slab, shelves_of(id), handle));) {
    Entry entry;
    Probe probe;
    if (!probe_entry(cache, id, handle, &entry, &probe)) continue;
    status = buffer_append(&list, host, &probe.place.item, sizeof(Item));
  }
  Sorting sorting = {cache, goes_by_key(id), status ? NULL : host->resize(NULL, list.size + 1)};
  status = TTL_NO_MEMORY;
  if (sorting.spare) {
    Item *items = (Item *)(void *)list.data;
    size_t count = list.size / sizeof(Item);
    sort_items(items, sorting.spare, count);
    if (goes_by_key(id) || ties_by_position(id)) sort_ties(&sorting, items, count);
    host->release(sorting.spare);
    status = tree_build(&cache->indexes[id].tree, host, items, count);
  }
  buffer_free(&list, host);
  cache->built_indexes |= 1U << id;
  if (status) index_drop(cache, id);
  return status;
}

TtlStatus index_get(Cache *cache, IndexId id, const Tree **tree) {
  cache->indexes[id].idle_changes = 0;
  *tree = &cache->indexes[id].tree;
  return index_is_built(cache, id) ? TTL_OK : index_build(cache, id);
}

/* ---- Keeping ---- */

void index_update(Cache *cache, Handle handle, const Record *record, uint64_t hash, bool added) {
  unsigned shelf = slab_page(&cache->slab, handle)->shelf;
  for (unsigned built = cache->built_indexes; built; built &= built - 1) {
    IndexId id = (IndexId)__builtin_ctz(built);
    Index *index = &cache->indexes[id];
    Probe probe;
    if (!(shelves_of(id) >> shelf & 1) || !probe_for(cache, id, record, hash, handle, &probe)) {
      continue;
    }
    bool keep = index->idle_changes++ < index->tree.size / 2 + IDLE_ALLOWANCE;
    if (keep && added) keep = !tree_insert(&index->tree, cache->slab.host, &probe.place);
    if (keep && !added) tree_remove(&index->tree, cache->slab.host, &probe.place);
    if (!keep) index_drop(cache, id);
  }
}

void index_drop_all(Cache *cache) {
  for (int id = 0; id < INDEXES; id++) index_drop(cache, (IndexId)id);
}

bool index_is_sound(const Cache *cache) {
  bool sound = true;
  for (unsigned built = cache->built_indexes; built; built &= built - 1) {
    IndexId id = (IndexId)__builtin_ctz(built);
    const Tree *tree = &cache->indexes[id].tree;
    size_t members = 0;
    for (Handle handle = 0; (handle = slab_next(&cache->slab, shelves_of(id), handle));) {
      Entry entry;
      Probe probe;
      if (!probe_entry(cache, id, handle, &entry, &probe)) continue;
      size_t rank = tree_rank(tree, &probe.place);
      sound &= rank < tree->size && tree_at(tree, rank, NULL)->handle == handle;
      members++;
    }
    sound &= members == tree->size;
  }
  return sound;
}

/* ---- Searching ---- */

size_t index_rank(const Cache *cache, IndexId id, const Record *record, uint64_t hash,
                  bool inclusive) {
  Probe probe;
  probe_for(cache, id, record, hash, inclusive ? UINT32_MAX : 0, &probe);
  return tree_rank(&cache->indexes[id].tree, &probe.place);
}

size_t index_count_timeless(const Tree *tree) {
  return tree_rank(tree, &(Place){.item = time_item(false, 0, INT64_MAX)});
}

size_t index_count_through(const Tree *tree, int64_t time) {
  return tree_rank(tree, &(Place){.item = {integer_order(time), UINT64_MAX, UINT32_MAX}});
}

/* Steps from `rank` over other keys that share the hash. Going down, it wraps to end the loop. */
static void nearest_in_timeline(const Cache *cache, const Key *key, Kind kind, size_t rank,
                                size_t step, Entry *entry) {
  const Tree *tree = &cache->indexes[TIMELINES].tree;
  for (; rank < tree->size; rank += step) {
    const Item *item = tree_at(tree, rank, NULL);
    if (item->high != timeline_of(&key->value, key->hash, kind)) break;
    cache_read(cache, item->handle, entry);
    if (value_equal(&entry->record.key, &key->value)) return;
  }
  entry->handle = 0;
}

TtlStatus timeline_find(Cache *cache, const Key *key, Kind kind, int64_t time, int64_t seq,
                        Entry *before, Entry *after) {
  const Tree *tree;
  TRY(index_get(cache, TIMELINES, &tree));
  Record place = {.kind = kind, .key = key->value, .since = time, .seq = seq};
  size_t rank = index_rank(cache, TIMELINES, &place, key->hash, true);
  if (before) nearest_in_timeline(cache, key, kind, rank - 1, SIZE_MAX, before);
  if (after) nearest_in_timeline(cache, key, kind, rank, 1, after);
  return TTL_OK;
}
