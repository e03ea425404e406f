#include "retention.h"

#include "backup.h"
#include "clock.h"

bool retention_keeps(const TtlStore *store, const Record *closed) {
  if (closed->end.reason != RENEWED && clock_remembers(store, record_until(closed))) return true;
  return backups_first_holding(store, closed);
}

int64_t retention_limit(const TtlStore *store) {
  return later(clock_horizon(store), INT64_MIN + 1);
}

/* What only a backup holds has no due, so a dropped backup must give it one again. */
static void recall_held(TtlStore *store) {
  Slab *slab = &store->cache.slab;
  for (Handle handle = 0; (handle = slab_next(slab, ON_PAST, handle));) {
    if (slab_due(slab, handle) == NEVER) slab_activate(slab, handle, INT64_MIN);
  }
  store->drops_seen = store->state.catalog.backup_drops;
}

TtlStatus retention_prune(TtlStore *store, int64_t budget) {
  Cache *cache = &store->cache;
  if (!cache->slab.by_due[SHELF_PAST].size) return TTL_OK;
  if (store->drops_seen != store->state.catalog.backup_drops) recall_held(store);
  int64_t horizon = retention_limit(store);
  for (Handle handle; budget-- && (handle = slab_first_due(&cache->slab, SHELF_PAST, horizon));) {
    Entry entry;
    uint64_t hash = cache_read_hashed(cache, handle, &entry);
    if (retention_keeps(store, &entry.record)) {
      int64_t due = closed_due(&entry.record);
      slab_activate(&cache->slab, handle, due < horizon ? NEVER : due);
    } else {
      store->state.step++;
      TRY(cache_remove(cache, &entry, hash));
    }
  }
  return TTL_OK;
}
