/* Opening and closing stores, and the cache that they share. */
#include "store/memory_table.h"
#include "store/store.h"
#include "store/stored_table.h"

TtlCache *ttl_cache_open(const TtlHost *host) {
  return cache_open(host);
}

void ttl_cache_close(TtlCache *cache) {
  cache_close(cache);
}

int64_t ttl_cache_limit(const TtlCache *cache) {
  return (int64_t)cache->limit;
}

void ttl_cache_set_limit(TtlCache *cache, int64_t bytes) {
  cache_set_limit(cache, (uint64_t)bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX);
}

TtlStore *ttl_open(const TtlHost *host, const TtlRows *rows, TtlCache *cache,
                   const TtlOptions *options) {
  TtlStore *store = host->resize(NULL, sizeof *store);
  if (!store) return NULL;
  *store = (TtlStore){.host = *host,
                      .declared_options = *options,
                      .state = {.catalog = catalog_new(options), .header = header_new()},
                      .is_stale = rows != NULL};
  if (rows) {
    store->rows = (Rows){.host_rows = *rows, .fault = &store->fault};
    store->table = store->in_storage =
        stored_table_open(&store->host, &store->state, &store->rows, cache);
  } else {
    store->table = store->in_memory = memory_table_open(&store->host, &store->state);
  }
  if (store->table) return store;
  host->release(store);
  return NULL;
}

void ttl_close(TtlStore *store) {
  if (!store) return;
  TTL_ASSERT(!store->snapshots);
  const TtlHost *host = &store->host;
  memory_table_close(store->in_memory);
  stored_table_close(store->in_storage);
  buffer_free(&store->backups, host);
  buffer_free(&store->backup_undo, host);
  buffer_free(&store->savepoints, host);
  host->release(store);
}

void ttl_declare(TtlStore *store, const TtlOptions *options) {
  store->declared_options = *options;
}

bool ttl_is_stale(const TtlStore *store) {
  return store->is_stale;
}

bool ttl_is_stored(const TtlStore *store) {
  return store->storage > STORAGE_EMPTY;
}

const TtlOptions *ttl_options(const TtlStore *store) {
  return store_options(store);
}

const TtlFault *ttl_fault(const TtlStore *store) {
  return &store->fault;
}
