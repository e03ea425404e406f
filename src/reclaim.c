#include "reclaim.h"

#include "clock.h"
#include "dues.h"
#include "load.h"
#include "log.h"

/* Several times what a write can add, so that a backlog shrinks. */
#define RECLAIMS_PER_WRITE 8
/* Looking in storage costs as much as loading a key, so few writes do, and those reclaim more. */
#define WRITES_PER_SURVEY 8
#define RECLAIMS_PER_SURVEY 256
/* One who has all keys needs no dues, but under a limit keeps them fresh for those who do. */
#define WRITES_PER_COURTESY_SURVEY 128
#define HEADS_PER_SURVEY 256

static TtlStatus reclaim_loaded(TtlStore *store, Shelf shelf, int64_t budget, int64_t *removed) {
  Cache *cache = &store->cache;
  int64_t clock = store->state.ledger.clock;
  for (Handle handle; *removed < budget && (handle = slab_first_due(&cache->slab, shelf, clock));
       ++*removed) {
    Entry head;
    uint64_t hash = cache_read_hashed(cache, handle, &head);
    TRY(log_emit_removal(store, &head.record, hash, EXPIRED, clock));
  }
  return TTL_OK;
}

/* Claims have a budget of their own, and are not counted. */
static TtlStatus reclaim_cached(TtlStore *store, int64_t budget, int64_t *removed) {
  int64_t claims = 0;
  TRY(reclaim_loaded(store, SHELF_CLAIMS, budget, &claims));
  return reclaim_loaded(store, SHELF_LIVE, budget, removed);
}

/* In a small store, one look can settle many cells. */
static Span widen_within_loaded(const TtlStore *store, Span span) {
  while (span.count < BUCKETS) {
    Span wider = {span.first & ~(2 * span.count - 1), 2 * span.count};
    bool few =
        store->cache.census.heads * wider.count <= (int64_t)store->present.count * HEADS_PER_SURVEY;
    if (!few || !covers_span(&store->present, wider)) break;
    span = wider;
  }
  return span;
}

/* Loads the cell that is most overdue, reclaims, and logs when it is next due. */
static TtlStatus survey(TtlStore *store, int64_t budget, int64_t *removed) {
  TRY(dues_load(store));
  uint32_t cell = dues_earliest(store);
  if (store->dues[cell] < store->state.ledger.clock) {
    if (!covers_span(&store->present, cell_span(cell)))
      TRY(load_span(store, cell_span(cell), PRESENT_ONLY));
    TRY(reclaim_cached(store, budget, removed));
    Span span = widen_within_loaded(store, cell_span(cell));
    Record due = {.kind = KIND_DUE, .ttl = span.count / CELL_BUCKETS};
    due.last = keymap_least_due(&store->cache.keys, &store->cache.slab, span.first, span.count);
    TRY(log_emit(store, &due, (uint64_t)span.first << 48, 0));
    cell = dues_earliest(store);
  }
  store->state.ledger.due = store->dues[cell];
  return TTL_OK;
}

static bool storage_is_due(const TtlStore *store, int64_t time) {
  return store->state.ledger.due < time;
}

TtlStatus reclaim_some(TtlStore *store) {
  int64_t removed = 0, row = store->state.position.row;
  TRY(reclaim_cached(store, RECLAIMS_PER_WRITE, &removed));
  if (removed == RECLAIMS_PER_WRITE || !storage_is_due(store, store->state.ledger.clock))
    return TTL_OK;
  if (!covers_all(&store->present)) {
    return row % WRITES_PER_SURVEY ? TTL_OK : survey(store, RECLAIMS_PER_SURVEY, &removed);
  }
  bool courtesy = store_is_limited(store) && row % WRITES_PER_COURTESY_SURVEY == 0;
  return courtesy ? survey(store, 0, &removed) : TTL_OK;
}

TtlStatus reclaim_keys(TtlStore *store, int64_t budget, int64_t *removed) {
  *removed = 0;
  TRY(reclaim_cached(store, budget, removed));
  while (*removed < budget && !covers_all(&store->present) &&
         storage_is_due(store, store->state.ledger.clock)) {
    TRY(survey(store, budget, removed));
  }
  return TTL_OK;
}

TtlStatus ttl_has_expired(TtlStore *store, int64_t time, bool *any) {
  time = time_in(store, time);
  *any = slab_first_due(&store->cache.slab, SHELF_LIVE, time);
  if (*any || covers_all(&store->present) || !storage_is_due(store, time)) return TTL_OK;
  TRY(dues_load(store));
  for (uint32_t cell = 0; cell < CELLS && !*any; cell++) {
    if (store->dues[cell] >= time || covers_span(&store->present, cell_span(cell))) continue;
    TRY(load_span(store, cell_span(cell), PRESENT_ONLY));
    *any = slab_first_due(&store->cache.slab, SHELF_LIVE, time);
  }
  return TTL_OK;
}
