#include "host/lock.h"

#include "host/error.h"
#include "host/handle.h"
#include "host/lifecycle.h"
#include "host/program.h"
#include "host/statement.h"

/* A statement holds the lock from its first row until it is reset. This one opens no cursor for
 * that row, checks the schema, and needs nothing of an authorizer but leave to read. */
static int lock_start_statement(StoreHandle *handle) {
  sqlite3_stmt **lock = &handle->statements[KEPT_LOCK];
  TRY(statement_prepare(handle->connection, lock,
                        "SELECT 1 UNION ALL SELECT 1 FROM \"%w\".sqlite_master", handle->schema));
  if (sqlite3_step(*lock) != SQLITE_ROW) {
    int code = error_from_sqlite(handle->connection);
    sqlite3_reset(*lock);
    return code;
  }
  /* Another file may have been attached under the name, and happen to have the same data version.
   */
  if (sqlite3_stmt_status(*lock, SQLITE_STMTSTATUS_REPREPARE, true))
    lifecycle_apply(handle, ON_DOUBT);
  return SQLITE_OK;
}

int lock_take(StoreHandle *handle) {
  TTL_ASSERT(handle->place != PLACE_TEMP);
  if (handle->place == PLACE_ATTACHED && handle_database_state(handle) < 0) {
    handle->connection->store_was_missing = true;
    return error_raise(handle->connection, SQLITE_ERROR, "the database '%q' is no longer attached",
                       handle->schema);
  }
  if (!handle->read_locks) TRY(lock_start_statement(handle));
  handle->read_locks++;
  return SQLITE_OK;
}

void lock_release(StoreHandle *handle) {
  TTL_ASSERT(handle->read_locks > 0);
  if (!--handle->read_locks) sqlite3_reset(handle->statements[KEPT_LOCK]);
}

int lock_take_late(StoreHandle *handle) {
  TRY(lock_take(handle));
  lifecycle_apply(handle, ON_LATE_LOCK);
  if (lock_data_version(handle) == handle->data_version) return SQLITE_OK;
  lifecycle_apply(handle, ON_OVERTAKEN);
  return SQLITE_BUSY;
}

unsigned lock_data_version(const StoreHandle *handle) {
  unsigned version = 0;
  sqlite3_file_control(handle->connection->db, handle->place == PLACE_MAIN ? NULL : handle->schema,
                       SQLITE_FCNTL_DATA_VERSION, &version);
  return version;
}

/* No interface tells whether a cache may be shared, but SQLite compiles table locks only if so. */
static PagerSharing lock_ask_about_pager(StoreHandle *handle) {
  char *sql = sqlite3_mprintf("SELECT 1 FROM \"%w\".sqlite_master", handle->schema);
  bool locks_tables = false;
  int code =
      sql ? program_find(handle->connection, sql, "TableLock", &locks_tables, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  if (code) return PAGER_UNKNOWN;
  return locks_tables ? PAGER_SHARED : PAGER_PRIVATE;
}

bool lock_may_share_pager(StoreHandle *handle) {
  if (handle->pager == PAGER_UNKNOWN) handle->pager = lock_ask_about_pager(handle);
  return handle->pager != PAGER_PRIVATE;
}
