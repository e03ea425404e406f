/* Changing a store's options, and emptying it. */
#include "backup.h"
#include "catalog.h"
#include "clock.h"
#include "load.h"
#include "log.h"
#include "write.h"

static TtlStatus remove_everything(TtlStore *store) {
  Cache *cache = &store->cache;
  int64_t dropped;
  store->state.step++;
  for (Handle handle = 0; (handle = slab_next(&cache->slab, ON_ANY, handle));) {
    Entry entry;
    uint64_t hash = cache_read_hashed(cache, handle, &entry);
    TRY(cache_remove(cache, &entry, hash));
  }
  return backups_drop(store, INT64_MIN, INT64_MAX, &dropped);
}

TtlStatus op_reset(Write *write) {
  TtlStore *store = write->store;
  int64_t seq = store->state.ledger.seq;
  if (!store->durable) TRY(remove_everything(store));
  store->state.catalog = catalog_new(ttl_options(store));
  store->state.ledger = ledger_new();
  store->state.ledger.seq = seq; /* an open scan tells new versions from old by it */
  store->backups.size = 0;
  return store->durable ? log_create(store) : TTL_OK;
}

/* Fails if any read could still find something. */
static TtlStatus require_empty(TtlStore *store) {
  if (ttl_backup_count(store)) return TTL_NOT_EMPTY;
  TRY(load_all(store, WITH_PAST));
  for (Handle handle = 0; (handle = slab_next(&store->cache.slab, ON_ANY, handle));) {
    Entry entry;
    cache_read(&store->cache, handle, &entry);
    if (!record_has_until(&entry.record) || clock_remembers(store, record_until(&entry.record))) {
      return TTL_NOT_EMPTY;
    }
  }
  return TTL_OK;
}

/* A length of history keeps its number, which on the wall clock is seconds. */
static int64_t history_on_other_clock(const TtlOptions *options) {
  if (options->history <= 0) return options->history;
  if (!options->wall_clock) return (options->history - 1) / 1000 + 1;
  return earlier(options->history, INT64_MAX / 1000) * 1000;
}

TtlStatus op_configure(Write *write) {
  TtlStore *store = write->store;
  TtlOptions options = *write->request->options;
  Ledger *ledger = &store->state.ledger;
  TRY(ttl_validate_options(&options));
  if (options.wall_clock != ttl_options(store)->wall_clock) {
    options.history = history_on_other_clock(&options);
    TRY(require_empty(store));
    TRY(op_reset(write));
  }

  bool was_limited = store_is_limited(store);
  store->state.catalog.floor = clock_horizon(store);
  store->state.catalog.options = options;
  store->tail.catalog_changed = true;

  if (!store_is_limited(store)) {
    ledger->keys = ledger->bytes = 0;
  } else if (!was_limited) {
    TRY(load_all(store, PRESENT_ONLY));
    ledger->keys = store->cache.census.heads;
    ledger->bytes = store->cache.census.head_bytes;
    return cache_track_use(&store->cache);
  }
  return TTL_OK;
}
