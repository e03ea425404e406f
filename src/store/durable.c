/* Saving a store's catalog and header with each write, and reading them in ttl_refresh(). */
#include "store/durable.h"

#include "lsm/log.h"
#include "store/backup.h"
#include "store/memory_table.h"
#include "store/stored_table.h"
#include "store/upgrade.h"

/* ---- Writing ---- */

TtlStatus durable_create(TtlStore *store) {
  store->table = store->in_storage;
  store->table->changes++;
  store->backups_saved = 0;
  store_note_catalog_change(store);
  log_create(stored_table_map(store->table));
  return rows_erase(&store->rows, INT64_MIN, INT64_MAX);
}

TtlStatus durable_save(TtlStore *store, bool catalog_changed, bool compact) {
  uint8_t body[MAX_HEADER_BYTES + MAX_CATALOG_BYTES];
  store->state.changes++;
  if (catalog_changed) {
    Slice catalog = slice_between(body, catalog_put(body, &store->state.catalog));
    TRY(rows_put(&store->rows, ROW_CATALOG, catalog, NULL));
    TRY(backups_save(store));
  }
  store->state.header.wall_clock = store_options(store)->wall_clock;
  Slice header = slice_between(body, header_put(body, &store->state.header));
  TRY(log_commit(stored_table_map(store->in_storage), header, compact));
  store->storage = STORAGE_CURRENT;
  store->is_stale = false;
  return TTL_OK;
}

/* ---- Reading ---- */

typedef struct {
  TtlStore *store;
  int64_t *format;
} CatalogRead;

static TtlStatus parse_catalog(void *state, const TtlRow *row) {
  const CatalogRead *read = state;
  TtlStore *store = read->store;
  Reader reader = reader_of(row->body, row->size);
  int64_t format = *read->format = get_bounded(&reader, INT64_MAX);
  if (format > TTL_FORMAT) return store_refuse(store, TTL_NEWER_FORMAT, 0, format);
  if (format && format < TTL_FORMAT) return TTL_OK;
  Catalog catalog = catalog_get(&reader);
  if (reader.failed || !format) return store_damaged(store, "the catalog is malformed");
  store->state.catalog = catalog;
  return TTL_OK;
}

TtlStatus durable_read_catalog(TtlStore *store, int64_t *format) {
  *format = 0;
  store->state.catalog = catalog_new(&store->declared_options);
  return rows_read(&store->rows, ROW_CATALOG, ROW_CATALOG, parse_catalog,
                   &(CatalogRead){store, format});
}

TtlStatus durable_read_header(TtlStore *store) {
  Slice bytes = log_header(stored_table_map(store->in_storage));
  Reader reader = reader_of(bytes.bytes, bytes.size);
  Header header = header_get(&reader);
  if (reader.failed) return store_damaged(store, "a row of the log is malformed");
  store->state.header = header;
  return TTL_OK;
}

static TtlStatus refuse_any_row(void *store, const TtlRow *row) {
  (void)row;
  return store_damaged(store, "the catalog is missing");
}

static void forget_contents(TtlStore *store) {
  map_forget(stored_table_map(store->in_storage));
  store->state.header = header_new();
  store->backups.size = store->backups_saved = 0;
}

/* What was read into memory stays, if nothing has been written since. */
static TtlStatus read_old_front(TtlStore *store, bool was_in_memory) {
  Header header = store->state.header;
  Buffer backups = store->backups;
  uint64_t fingerprint = store->old_fingerprint;
  store->backups = (Buffer){0};
  forget_contents(store);
  TtlStatus status = upgrade_read_front(store, &store->old_fingerprint);
  bool is_unchanged = !status && was_in_memory && fingerprint == store->old_fingerprint;
  buffer_free(is_unchanged ? &store->backups : &backups, &store->host);
  if (is_unchanged) {
    store->state.header = header;
    store->backups = backups;
  }
  if (!status) store->storage = is_unchanged ? STORAGE_OLD_IN_MEMORY : STORAGE_OLD_UNREAD;
  return status;
}

static TtlStatus read_backups(TtlStore *store) {
  int64_t count = store->state.catalog.backup_count;
  store->backups.size = 0;
  if (count) TRY(rows_read(&store->rows, ROW_BACKUPS, ROW_VALUES - 1, backups_read_row, store));
  store->backups_saved = backups_count(store);
  return (int64_t)backups_count(store) == count ? TTL_OK
                                                : store_damaged(store, "a backup is missing");
}

static TtlStatus catch_up(TtlStore *store) {
  Map *map = stored_table_map(store->in_storage);
  StorageState before = store->storage;
  int64_t catalog_tag = store->state.header.catalog_tag, format;
  bool has_followed = false;
  if (before == STORAGE_CURRENT) TRY(log_follow(map, &has_followed));
  if (has_followed) TRY(durable_read_header(store));
  if (has_followed && store->state.header.catalog_tag == catalog_tag) return TTL_OK;

  TRY(durable_read_catalog(store, &format));
  if (!format) {
    forget_contents(store);
    store->storage = STORAGE_EMPTY;
    return rows_read(&store->rows, INT64_MIN, INT64_MAX, refuse_any_row, store);
  }
  if (format < TTL_FORMAT) return read_old_front(store, before == STORAGE_OLD_IN_MEMORY);
  store->storage = STORAGE_CURRENT;
  TRY(read_backups(store));
  if (!has_followed) TRY(log_read(map));
  return durable_read_header(store);
}

TtlStatus ttl_refresh(TtlStore *store) {
  TTL_ASSERT(store_is_durable(store));
  if (store->state.broken) return TTL_BROKEN;
  TtlStatus status = catch_up(store);
  if (status) {
    forget_contents(store);
    store->storage = STORAGE_UNKNOWN;
  }
  store->is_stale = status != TTL_OK;
  store->in_storage->changes++;
  if (store->in_memory && store->storage != STORAGE_OLD_IN_MEMORY) {
    memory_table_clear(store->in_memory);
    store->table = store->in_storage;
  }
  return status;
}
