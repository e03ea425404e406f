#include "host/access.h"

#include "host/error.h"
#include "host/handle.h"
#include "host/lifecycle.h"
#include "host/lock.h"
#include "host/shadow.h"
#include "host/storage.h"
#include "host/txn.h"
#include "host/wal.h"

/* ---- Entering and leaving ---- */

static int access_follow_stamp(StoreHandle *handle, bool is_writing) {
  int64_t stamp;
  TRY(storage_read_stamp(handle, &stamp));
  ttl_return_to_stamp(handle->store, stamp, !is_writing);
  return SQLITE_OK;
}

static int access_revalidate(StoreHandle *handle) {
  bool is_writing = handle_database_state(handle) == SQLITE_TXN_WRITE;
  TRY(handle->place == PLACE_TEMP ? access_follow_stamp(handle, is_writing)
                                  : handle_check(handle, ttl_refresh(handle->store)));
  /* Unless a table hears of every rollback, what was just seen may be undone without a word. */
  if (!is_writing || handle->state.txn == TXN_JOINED) lifecycle_apply(handle, ON_REVALIDATED);
  return SQLITE_OK;
}

static bool access_view_is_suspect(const StoreHandle *handle) {
  return handle->state.view == VIEW_NEEDS_REVALIDATION || ttl_is_stale(handle->store);
}

/* Only the write lock keeps other connections from changing a durable store. */
static bool access_others_may_write(const StoreHandle *handle) {
  return handle->place != PLACE_TEMP && handle->state.view != VIEW_PINNED;
}

int access_resume(StoreHandle *handle) {
  if (handle_is_busy(handle)) {
    return error_raise(handle->connection, SQLITE_LOCKED,
                       "the store '%q' cannot be used from inside its own work", handle->name);
  }
  lifecycle_apply(handle, ON_ENTER);
  /* In a shared cache, the data version misses a sibling's uncommitted rows and their rollback.
   * Only reading the table shows those, and takes the table lock that keeps them out. */
  bool must_revalidate = access_view_is_suspect(handle) ||
                         (access_others_may_write(handle) && lock_may_share_pager(handle));
  int code = must_revalidate ? access_revalidate(handle) : SQLITE_OK;
  return code ? access_leave(handle, code) : SQLITE_OK;
}

/* sqlite3_deserialize() puts another database in place, and starts its data version again. */
static bool access_may_be_deserialized(const StoreHandle *handle) {
  return strcmp(handle_vfs_name(handle), "memdb") == 0;
}

int access_enter(StoreHandle *handle) {
  if (!access_others_may_write(handle)) return access_resume(handle);
  unsigned version = lock_data_version(handle);
  if (version != handle->data_version || access_may_be_deserialized(handle))
    lifecycle_apply(handle, ON_DOUBT);
  handle->data_version = version;
  TRY(access_resume(handle));
  if (handle->state.txn != TXN_NONE) lifecycle_apply(handle, ON_WRITE_LOCK_SEEN);
  return SQLITE_OK;
}

int access_enter_damaged(StoreHandle *handle) {
  int code = access_enter(handle);
  if (code != SQLITE_CORRUPT_VTAB || handle->place == PLACE_TEMP) return code;
  lifecycle_apply(handle, ON_ENTER);
  return SQLITE_OK;
}

int access_leave(StoreHandle *handle, int code) {
  lifecycle_apply(handle, ON_LEAVE);
  txn_finish_rollback(handle);
  return code;
}

void access_doubt(StoreHandle *handle) {
  lifecycle_apply(handle, ON_DOUBT);
}

int access_lock(StoreHandle *handle) {
  return handle->place == PLACE_TEMP ? SQLITE_OK : lock_take(handle);
}

void access_unlock(StoreHandle *handle) {
  if (handle->place != PLACE_TEMP) lock_release(handle);
}

/* ---- Reading from a function ---- */

static int access_read_locked(StoreHandle *handle, AccessReader *read, void *state) {
  TRY(access_enter(handle));
  return access_leave(handle, read(handle, state));
}

/* Returns false if a newer commit overtook the read, whose result then means nothing. */
static bool access_read_unlocked(StoreHandle *handle, AccessReader *read, void *state, int *code) {
  lifecycle_apply(handle, ON_ENTER_UNLOCKED);
  *code = read(handle, state);
  AccessState ending = handle->state.access;
  access_leave(handle, SQLITE_OK);
  if (ending != ACCESS_UNLOCKED) lock_release(handle);
  return ending != ACCESS_OVERTAKEN;
}

/* Tells whether taking the lock would leave the data version as it is. That is so while the WAL
 * shows no commit, and for a main database with no file, which only its own pager can change. */
static bool access_no_commit_is_unseen(const StoreHandle *handle, const WalHeader *header) {
  if (header) {
    /* The engine may have gone back since, to a snapshot that sqlite3_snapshot_open() chose. */
    return handle->wal.is_armed && handle->wal.data_version == handle->data_version &&
           memcmp(header, &handle->wal.header, sizeof *header) == 0;
  }
  if (handle->place != PLACE_MAIN) return false;
  const char *file = sqlite3_db_filename(handle->connection->db, NULL);
  return file && !*file && !access_may_be_deserialized(handle);
}

static bool access_needs_no_lock(const StoreHandle *handle, const WalHeader *header) {
  return handle->pager == PAGER_PRIVATE && !handle_is_busy(handle) &&
         !access_view_is_suspect(handle) && access_no_commit_is_unseen(handle, header) &&
         lock_data_version(handle) == handle->data_version;
}

int access_read(StoreHandle *handle, AccessReader *read, void *state, bool repeatable) {
  if (handle->place == PLACE_TEMP || handle->state.txn != TXN_NONE)
    return access_read_locked(handle, read, state);
  /* The header is copied before the lock is taken, so it can only be older than what is read. */
  WalHeader header;
  bool has_header = wal_read_header(&handle->wal, handle->connection->db, &header);
  int code;
  if (repeatable && access_needs_no_lock(handle, has_header ? &header : NULL) &&
      access_read_unlocked(handle, read, state, &code)) {
    return code;
  }
  if (!has_header && handle->place == PLACE_MAIN &&
      handle_database_state(handle) != SQLITE_TXN_NONE)
    return access_read_locked(handle, read, state);

  TRY(lock_take(handle));
  code = access_read_locked(handle, read, state);
  handle->wal.is_armed = has_header && !code;
  handle->wal.data_version = handle->data_version;
  if (has_header) handle->wal.header = header;
  if (!code && handle->place == PLACE_MAIN) wal_inspect(&handle->wal, handle->connection);
  lock_release(handle);
  return code;
}

/* ---- Writing ---- */

/* The built-in store gets its table with its first write. A store in `temp` writes only a stamp. */
static int access_prepare_storage(StoreHandle *handle) {
  Connection *connection = handle->connection;
  if (handle->place != PLACE_TEMP) {
    return ttl_is_stored(handle->store)
               ? SQLITE_OK
               : shadow_create(connection, handle->schema, handle->name, 0);
  }
  /* Only an explicit transaction can outlive the table's part in it. */
  if (!ttl_needs_stamp(handle->store) || sqlite3_get_autocommit(connection->db)) return SQLITE_OK;
  TRY(storage_write_stamp(handle, ++connection->last_stamp));
  ttl_stamp(handle->store, connection->last_stamp);
  return SQLITE_OK;
}

TtlStatus access_write(StoreHandle *handle, TtlRequest *request, TtlResult *result) {
  TTL_ASSERT(handle->state.access == ACCESS_LOCKED);
  *result = (TtlResult){0};
  request->when.system_ms = handle->statement_time.ms;
  TRY(storage_status(handle, access_prepare_storage(handle)));
  return ttl_write(handle->store, request, result);
}

int access_before_commit(StoreHandle *handle) {
  if (handle->place != PLACE_TEMP || handle->state.view != VIEW_NEEDS_REVALIDATION)
    return SQLITE_OK;
  int code = access_resume(handle);
  if (!code) return access_leave(handle, SQLITE_OK);
  /* With no marker, the store or its new name was itself rolled back. */
  return code == SQLITE_CORRUPT_VTAB ? SQLITE_OK : code;
}
