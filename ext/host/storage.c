#include "host/storage.h"

#include "host/error.h"
#include "host/lock.h"
#include "host/shadow.h"
#include "host/statement.h"

/* From this size on, a second copy costs more than opening a blob does. */
#define STORAGE_BLOB_BYTES (32 << 10)

static int storage_fail_for_missing_shadow(const StoreHandle *handle) {
  handle->connection->store_was_missing = true;
  return error_raise(handle->connection, SQLITE_CORRUPT_VTAB,
                     "the store '%q' has lost its table '%q_" SHADOW_SUFFIX
                     "'; restore it from a copy, or drop the store",
                     handle->name, handle->name);
}

TtlStatus storage_status(StoreHandle *handle, int code) {
  /* OR IGNORE would swallow a constraint that someone has added to the table. */
  handle->storage_code = (code & 0xff) == SQLITE_CONSTRAINT ? SQLITE_ERROR : code;
  return code ? TTL_STORAGE : TTL_OK;
}

/* Steps the kept query to its first row. A built-in store with no table yet has no rows. */
static int storage_start_reading(StoreHandle *handle, int64_t first, int64_t last, int *step) {
  Connection *connection = handle->connection;
  sqlite3_stmt **read = &handle->statements[KEPT_READ_ROWS];
  for (bool is_retry = false;; is_retry = true) {
    *step = SQLITE_DONE;
    if (!*read) {
      ShadowState state;
      TRY(shadow_state(connection, handle->schema, handle->name, &state));
      if (state != SHADOW_OURS)
        return handle->is_built_in ? SQLITE_OK : storage_fail_for_missing_shadow(handle);
      TRY(statement_prepare(connection, read,
                            "SELECT ttlstore_id, ttlstore_sum, ttlstore_body FROM " SHADOW_TABLE
                            " WHERE ttlstore_id BETWEEN ? AND ? ORDER BY 1",
                            handle->schema, handle->name));
    }
    sqlite3_bind_int64(*read, 1, first);
    sqlite3_bind_int64(*read, 2, last);
    *step = sqlite3_step(*read);
    if (*step != SQLITE_ERROR || is_retry) return SQLITE_OK;
    /* The table may have gone, which SQLite notices only as it steps. */
    statement_finalize(connection, read);
  }
}

static TtlStatus storage_read(void *context, int64_t first, int64_t last, TtlRowVisitor *visit,
                              void *state) {
  StoreHandle *handle = context;
  TTL_ASSERT(handle->state.access != ACCESS_IDLE);
  int step = SQLITE_DONE;
  if (handle->state.access == ACCESS_UNLOCKED) TRY(storage_status(handle, lock_take_late(handle)));
  TRY(storage_status(handle, storage_start_reading(handle, first, last, &step)));
  sqlite3_stmt *read = handle->statements[KEPT_READ_ROWS];
  TtlStatus status = TTL_OK;
  for (; step == SQLITE_ROW; step = sqlite3_step(read)) {
    TtlRow row = {sqlite3_column_int64(read, 0), (uint64_t)sqlite3_column_int64(read, 1),
                  sqlite3_column_blob(read, 2), 0, false};
    row.size = row.body ? (size_t)sqlite3_column_bytes(read, 2) : 0;
    status = row.body || sqlite3_errcode(handle->connection->db) != SQLITE_NOMEM
                 ? visit(state, &row)
                 : TTL_NO_MEMORY;
    if (status || row.id == last) break;
  }
  if (step != SQLITE_ROW && step != SQLITE_DONE)
    status = storage_status(handle, error_from_sqlite(handle->connection));
  sqlite3_reset(read);
  return status;
}

typedef struct {
  uint8_t *body;
  size_t size;
  uint64_t *sum;
  bool is_copied;
} StorageFetch;

static TtlStatus storage_copy_row(void *state, const TtlRow *row) {
  StorageFetch *fetch = state;
  fetch->is_copied = row->body && row->size == fetch->size;
  if (fetch->is_copied) memcpy(fetch->body, row->body, row->size);
  *fetch->sum = row->sum;
  return TTL_OK;
}

static int storage_copy_blob(StoreHandle *handle, int64_t id, StorageFetch *fetch) {
  Connection *connection = handle->connection;
  sqlite3_blob *blob = NULL;
  char *table = sqlite3_mprintf("%s_" SHADOW_SUFFIX, handle->name);
  if (!table) return error_no_memory(connection);
  int code =
      sqlite3_blob_open(connection->db, handle->schema, table, "ttlstore_body", id, 0, &blob);
  fetch->is_copied = !code && (size_t)sqlite3_blob_bytes(blob) == fetch->size;
  if (fetch->is_copied) code = sqlite3_blob_read(blob, fetch->body, (int)fetch->size, 0);
  /* SQLITE_ERROR means that the body is no blob. */
  code = code && code != SQLITE_ERROR ? error_from_sqlite(connection) : SQLITE_OK;
  sqlite3_blob_close(blob);
  sqlite3_free(table);
  return code;
}

/* A query would gather the body's pages into memory of its own, for us to copy again. */
static int storage_fetch_in_place(StoreHandle *handle, int64_t id, StorageFetch *fetch) {
  sqlite3_stmt **read = &handle->statements[KEPT_READ_SUM];
  if (handle->state.access == ACCESS_UNLOCKED) TRY(lock_take_late(handle));
  TRY(statement_prepare(handle->connection, read,
                        "SELECT ttlstore_sum FROM " SHADOW_TABLE " WHERE ttlstore_id = ?",
                        handle->schema, handle->name));
  sqlite3_bind_int64(*read, 1, id);
  int code = sqlite3_step(*read);
  if (code == SQLITE_ROW) {
    *fetch->sum = (uint64_t)sqlite3_column_int64(*read, 0);
    code = storage_copy_blob(handle, id, fetch);
  } else {
    code = code == SQLITE_DONE ? SQLITE_OK : error_from_sqlite(handle->connection);
  }
  sqlite3_reset(*read);
  return code;
}

static TtlStatus storage_fetch(void *context, int64_t id, uint8_t *body, size_t size,
                               uint64_t *sum) {
  StorageFetch fetch = {body, size, sum, false};
  TRY(size < STORAGE_BLOB_BYTES
          ? storage_read(context, id, id, storage_copy_row, &fetch)
          : storage_status(context, storage_fetch_in_place(context, id, &fetch)));
  return fetch.is_copied ? TTL_OK : TTL_CORRUPT;
}

/* Unlike REPLACE, an upsert overwrites a row of the same size in its own pages. */
static TtlStatus storage_put(void *context, const TtlRow *row) {
  StoreHandle *handle = context;
  TTL_ASSERT(handle->state.access == ACCESS_LOCKED);
  sqlite3_stmt **put = &handle->statements[KEPT_PUT_ROW];
  /* A trigger on the table could make this statement name a store. */
  if (!*put) statement_set_close_hook(handle->connection);
  TRY(storage_status(
      handle, statement_prepare(
                  handle->connection, put,
                  "INSERT INTO " SHADOW_TABLE
                  "(ttlstore_id, ttlstore_sum, ttlstore_body) VALUES (?1, ?2, ?3) "
                  "ON CONFLICT(ttlstore_id) DO UPDATE SET ttlstore_sum = ?2, ttlstore_body = ?3",
                  handle->schema, handle->name)));
  sqlite3 *db = handle->connection->db;
  sqlite3_int64 rowid = sqlite3_last_insert_rowid(db), changes = sqlite3_total_changes64(db);
  if (row->appends) {
    sqlite3_bind_null(*put, 1);
  } else {
    sqlite3_bind_int64(*put, 1, row->id);
  }
  sqlite3_bind_int64(*put, 2, (int64_t)row->sum);
  int code = sqlite3_bind_blob64(*put, 3, row->body, row->size, SQLITE_STATIC)
                 ? error_from_sqlite(handle->connection)
                 : statement_run(handle->connection, *put);
  sqlite3_bind_null(*put, 3);
  if (!code && (row->appends ? sqlite3_last_insert_rowid(db) != row->id : !sqlite3_changes(db))) {
    code = error_raise(handle->connection, SQLITE_CORRUPT_VTAB,
                       "something else has changed the table '%q_" SHADOW_SUFFIX "'", handle->name);
  }
  sqlite3_set_last_insert_rowid(db, rowid);
  TtlStatus status = storage_status(handle, code);
  /* A progress handler or a trigger can fail a statement that has done its work. */
  return status && sqlite3_total_changes64(db) != changes ? TTL_BROKEN : status;
}

static TtlStatus storage_erase(void *context, int64_t first, int64_t last) {
  StoreHandle *handle = context;
  TTL_ASSERT(handle->state.access == ACCESS_LOCKED);
  sqlite3_stmt **erase = &handle->statements[KEPT_ERASE_ROWS];
  TRY(storage_status(handle, statement_prepare(handle->connection, erase,
                                               "DELETE FROM " SHADOW_TABLE
                                               " WHERE ttlstore_id BETWEEN ? AND ?",
                                               handle->schema, handle->name)));
  sqlite3_bind_int64(*erase, 1, first);
  sqlite3_bind_int64(*erase, 2, last);
  return storage_status(handle, statement_run(handle->connection, *erase));
}

TtlRows storage_rows(StoreHandle *handle) {
  return (TtlRows){handle, storage_read, storage_fetch, storage_put, storage_erase};
}

/* ---- The marker of a store in `temp`, whose checksum column holds the stamp ---- */

static TtlStatus storage_note_stamp(void *stamp, const TtlRow *row) {
  *(int64_t *)stamp = (int64_t)row->sum;
  return TTL_OK;
}

int storage_read_stamp(StoreHandle *handle, int64_t *stamp) {
  *stamp = -1;
  if (storage_read(handle, handle->marker_id, handle->marker_id, storage_note_stamp, stamp) ==
      TTL_STORAGE)
    return handle->storage_code;
  return *stamp < 0 ? storage_fail_for_missing_shadow(handle) : SQLITE_OK;
}

int storage_write_stamp(StoreHandle *handle, int64_t stamp) {
  (void)storage_put(handle, &(TtlRow){.id = handle->marker_id, .sum = (uint64_t)stamp});
  return handle->storage_code;
}
