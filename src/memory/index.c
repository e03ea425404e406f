/* Building, updating and searching the ordered indexes of a store in memory. */
#include "memory/index.h"

#define IDLE_ALLOWANCE 1024

/* A place in one index, with what its tree needs to break ties. */
typedef struct {
  TreePlace tree_place;
  const Indexes *indexes;
  int id;
  Place place;
} Probe;

static unsigned index_pools(int id) {
  if (id == BY_NUMBER || id == INDEX_STARTS) return IN_CURRENT | IN_PAST;
  return id <= CURRENT_BY_TAG ? IN_CURRENT : IN_PAST;
}

static bool index_has(int id, const Record *record) {
  if (id == INDEX_STARTS) return record_is_version(record);
  return id == INDEX_TIMELINES ? !record_is_current(record) : order_has((Order)id, record);
}

static bool index_goes_by_key(int id) {
  return id == CURRENT_BY_KEY || id == PAST_BY_KEY || id == RENEWS_BY_KEY;
}

static bool index_has_ties(int id) {
  return id == INDEX_TIMELINES || (id < ORDERS && !order_is_by_time((Order)id));
}

static Place index_place(int id, const Record *record) {
  return place_of(id < ORDERS ? (Order)id : PAST_BY_KEY, record);
}

static Item time_item(const Place *place) {
  if (place->timeless) return (Item){.low = (uint64_t)place->seq};
  return (Item){.high = integer_order(place->time), .low = integer_order(place->seq)};
}

static uint64_t timeline_of(const Indexes *indexes, const TtlValue *key, Kind kind) {
  return key_hash(indexes->secret, key) ^ (key->type * 2U + (kind == KIND_RENEW_MARK));
}

static Item index_item(const Indexes *indexes, int id, const Place *place, Kind kind) {
  Item item = {0};
  if (!index_has_ties(id)) return time_item(place);
  if (id == INDEX_TIMELINES)
    return (Item){timeline_of(indexes, &place->key, kind), integer_order(place->time), 0};
  if (id == BY_NUMBER)
    return (Item){real_order(number_as_real(&place->group)), (uint64_t)place->seq, 0};
  key_prefix(id == CURRENT_BY_TAG ? &place->group : &place->key, &item.high, &item.low);
  return item;
}

/* Orders a place and a record whose 128 bits are level. */
static int break_tie(const Indexes *indexes, int id, const Place *place, Handle other) {
  Record record;
  slab_read(indexes->slab, other, &record);
  Place other_place = index_place(id, &record);
  if (id == INDEX_TIMELINES) return place_compare_times(place, &other_place);
  return place_compare(id == BY_NUMBER ? CURRENT_BY_KEY : (Order)id, place, &other_place);
}

static int break_tie_in_tree(const TreePlace *place, Handle other) {
  const Probe *probe = (const Probe *)place;
  return break_tie(probe->indexes, probe->id, &probe->place, other);
}

static Probe probe_at(const Indexes *indexes, int id, Place place, Kind kind, Handle handle) {
  Probe probe = {{index_item(indexes, id, &place, kind), NULL}, indexes, id, place};
  if (index_has_ties(id)) probe.tree_place.tie = break_tie_in_tree;
  probe.tree_place.item.handle = handle;
  return probe;
}

/* False if the index leaves the record out. */
static bool probe_record(const Indexes *indexes, int id, Handle handle, Probe *probe) {
  Record record;
  slab_read(indexes->slab, handle, &record);
  if (!index_has(id, &record)) return false;
  *probe = probe_at(indexes, id, index_place(id, &record), record.kind, handle);
  return true;
}

/* ---- Building ---- */

/* The state of both is a Probe, which names the index. */
static bool refill_from_key(const void *state, Item *item, size_t round) {
  const Probe *index = state;
  Record record = {0};
  if (index_goes_by_key(index->id)) slab_read(index->indexes->slab, item->handle, &record);
  size_t start = round * PREFIX_BYTES;
  TtlValue rest = {.type = TTL_BLOB};
  if (record.key.size > start)
    rest = (TtlValue){TTL_BLOB, record.key.size - start, .bytes = record.key.bytes + start};
  key_prefix(&rest, &item->high, &item->low);
  return rest.size;
}

/* A merge sort. Records are mostly in the order written, so the halves seldom need merging. */
static void sort_by_tie_break(const void *state, Item *items, Item *spare, size_t count) {
  const Probe *index = state;
  size_t half = count / 2, left = 0, right = half;
  if (count < 2) return;
  sort_by_tie_break(state, items, spare, half);
  sort_by_tie_break(state, items + half, spare, count - half);
  Record record;
  slab_read(index->indexes->slab, items[half - 1].handle, &record);
  Place place = index_place(index->id, &record);
  if (break_tie(index->indexes, index->id, &place, items[half].handle) < 0) return;

  memcpy(spare, items, half * sizeof *items);
  for (Item *out = items; left < half; *out++ = spare[left++]) {
    slab_read(index->indexes->slab, spare[left].handle, &record);
    place = index_place(index->id, &record);
    while (right < count && break_tie(index->indexes, index->id, &place, items[right].handle) > 0)
      *out++ = items[right++];
  }
}

static void index_drop(Indexes *indexes, int id) {
  tree_clear(&indexes->trees[id], indexes->slab->host);
  indexes->built &= ~(1U << id);
}

static TtlStatus index_build(Indexes *indexes, int id) {
  const TtlHost *host = indexes->slab->host;
  Buffer list = {0};
  TtlStatus status = TTL_OK;
  Probe probe;
  for (Handle at = 0; !status && (at = slab_next(indexes->slab, index_pools(id), at));) {
    if (probe_record(indexes, id, at, &probe))
      status = buffer_append(&list, host, &probe.tree_place.item, sizeof(Item));
  }
  Item *items = (Item *)(void *)list.data,
       *spare = status ? NULL : host->resize(NULL, list.size + 1);
  status = TTL_NO_MEMORY;
  if (spare) {
    size_t count = list.size / sizeof(Item);
    probe = (Probe){.indexes = indexes, .id = id};
    sort_items(items, spare, count);
    if (index_has_ties(id))
      sort_ties(&(Sorting){refill_from_key, sort_by_tie_break, &probe, spare}, items, count);
    host->release(spare);
    status = tree_build(&indexes->trees[id], host, items, count);
  }
  buffer_free(&list, host);
  indexes->built |= 1U << id;
  if (status) index_drop(indexes, id);
  return status;
}

TtlStatus index_get(Indexes *indexes, int id, const Tree **tree) {
  indexes->idle_changes[id] = 0;
  *tree = &indexes->trees[id];
  return index_is_built(indexes, id) ? TTL_OK : index_build(indexes, id);
}

/* ---- Keeping ---- */

void index_update(Indexes *indexes, Handle handle, const Record *record, bool added) {
  const TtlHost *host = indexes->slab->host;
  for (unsigned built = indexes->built; built; built &= built - 1) {
    int id = __builtin_ctz(built);
    Tree *tree = &indexes->trees[id];
    if (!index_has(id, record)) continue;
    Probe probe = probe_at(indexes, id, index_place(id, record), record->kind, handle);
    bool keep = indexes->idle_changes[id]++ < tree->size / 2 + IDLE_ALLOWANCE;
    if (keep && added) keep = !tree_insert(tree, host, &probe.tree_place);
    if (keep && !added) tree_remove(tree, host, &probe.tree_place);
    if (!keep) index_drop(indexes, id);
  }
}

void index_drop_all(Indexes *indexes) {
  for (int id = 0; id < INDEXES; id++) index_drop(indexes, id);
}

size_t index_memory(const Indexes *indexes) {
  size_t memory = 0;
  for (int id = 0; id < INDEXES; id++) memory += indexes->trees[id].memory;
  return memory;
}

bool index_is_sound(const Indexes *indexes) {
  bool sound = true;
  for (unsigned built = indexes->built; built; built &= built - 1) {
    int id = __builtin_ctz(built);
    const Tree *tree = &indexes->trees[id];
    size_t members = 0;
    for (Handle at = 0; (at = slab_next(indexes->slab, index_pools(id), at));) {
      Probe probe;
      if (!probe_record(indexes, id, at, &probe)) continue;
      size_t rank = tree_rank(tree, &probe.tree_place);
      sound &= rank < tree->size && tree_at(tree, rank, NULL)->handle == at;
      members++;
    }
    sound &= members == tree->size;
  }
  return sound;
}

/* ---- Searching ---- */

size_t index_rank(const Indexes *indexes, Order order, const Place *place, bool inclusive) {
  Probe probe = probe_at(indexes, (int)order, *place, KIND_VALUE, inclusive ? UINT32_MAX : 0);
  return tree_rank(&indexes->trees[order], &probe.tree_place);
}

TtlStatus index_count_through(Indexes *indexes, int id, int64_t time, int64_t *count) {
  const Tree *tree;
  TRY(index_get(indexes, id, &tree));
  TreePlace timeless = {.item = time_item(&(Place){.timeless = true, .seq = INT64_MAX})};
  TreePlace through = {.item = time_item(&(Place){.time = time, .seq = INT64_MAX})};
  *count = (int64_t)(tree_rank(tree, &through) - tree_rank(tree, &timeless));
  return TTL_OK;
}

/* Steps from `rank` over other keys that share the hash. Going down, it wraps to end the loop. */
static Handle nearest_in_timeline(const Probe *probe, size_t rank, size_t step) {
  const Tree *tree = &probe->indexes->trees[INDEX_TIMELINES];
  for (; rank < tree->size; rank += step) {
    const Item *item = tree_at(tree, rank, NULL);
    if (item->high != probe->tree_place.item.high) break;
    Record record;
    slab_read(probe->indexes->slab, item->handle, &record);
    if (value_equal(&record.key, &probe->place.key)) return item->handle;
  }
  return 0;
}

TtlStatus index_find_nearest(Indexes *indexes, Kind kind, const Place *place, Handle *before,
                             Handle *after) {
  const Tree *tree;
  TRY(index_get(indexes, INDEX_TIMELINES, &tree));
  Probe probe = probe_at(indexes, INDEX_TIMELINES, *place, kind, UINT32_MAX);
  size_t rank = tree_rank(tree, &probe.tree_place);
  if (before) *before = nearest_in_timeline(&probe, rank - 1, SIZE_MAX);
  if (after) *after = nearest_in_timeline(&probe, rank, 1);
  return TTL_OK;
}
