#include "store.h"

#include "backup.h"
#include "catalog.h"
#include "dues.h"

TtlStore *ttl_open(const TtlHost *host, const TtlRows *rows, const TtlOptions *options) {
  TtlStore *store = allocate_zeroed(host, sizeof *store);
  if (!store) return NULL;
  store->host = *host;
  store->cache.slab.host = &store->host;
  store->declared_options = *options;
  store->state.catalog = catalog_new(options);
  store->state.ledger = ledger_new();
  store->cache.slab.tracks_use = store_is_limited(store);
  store->durable = store->stale = rows != NULL;
  if (rows) {
    store->rows = *rows;
  } else {
    store->present.count = store->past.count = BUCKETS;
    host->randomize(&store->cache.secret, sizeof store->cache.secret);
  }
  return store;
}

void ttl_close(TtlStore *store) {
  if (!store) return;
  const TtlHost *host = &store->host;
  cache_clear(&store->cache);
  dues_forget(store);
  buffer_free(&store->backups, host);
  buffer_free(&store->backup_undo, host);
  buffer_free(&store->savepoints, host);
  buffer_free(&store->tail.batch.frames, host);
  buffer_free(&store->tail.row, host);
  buffer_free(&store->tail.tags, host);
  host->release(store);
}

void ttl_declare(TtlStore *store, const TtlOptions *options) {
  store->declared_options = *options;
}

void store_unload(TtlStore *store) {
  cache_clear(&store->cache);
  if (store->present.count) store->present = store->past = (Coverage){0};
  store->backup_undo.size = 0;
  store->generation++;
  store->loaded_step = store->loads = 0;
}

void store_detach(TtlStore *store) {
  store_unload(store);
  store->attached = false;
  store->stale = true;
}

bool ttl_is_stale(const TtlStore *store) {
  return store->stale;
}

bool ttl_is_stored(const TtlStore *store) {
  return store->state.position.row;
}

const TtlOptions *ttl_options(const TtlStore *store) {
  return &store->state.catalog.options;
}

const TtlFault *ttl_fault(const TtlStore *store) {
  return &store->fault;
}
