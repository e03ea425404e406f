#include "host/txn.h"

#include "host/handle.h"
#include "host/lifecycle.h"
#include "host/lock.h"
#include "host/statement_time.h"

static int txn_join(StoreHandle *handle, const void *table, HandleEvent how) {
  if (handle->state.txn != TXN_NONE) return SQLITE_OK;
  TRY(handle_check(handle, ttl_savepoint(handle->store, TTL_WHOLE_TRANSACTION)));
  handle->owner = table;
  lifecycle_apply(handle, how);
  statement_time_release(handle);
  return SQLITE_OK;
}

int txn_begin(StoreHandle *handle, const void *table) {
  return txn_join(handle, table, ON_JOIN);
}

int txn_join_late(StoreHandle *handle, const void *table) {
  return handle_is_busy(handle) ? SQLITE_OK : txn_join(handle, table, ON_LATE_JOIN);
}

static void txn_end(StoreHandle *handle) {
  handle->owner = NULL;
  lifecycle_apply(handle, ON_TRANSACTION_END);
}

/* Storage may have gone back, and the statement that held a time is over. */
static void txn_note_rollback(StoreHandle *handle) {
  lifecycle_apply(handle, ON_DOUBT);
  statement_time_release(handle);
}

void txn_withdraw(StoreHandle *handle, const void *table) {
  if (handle->owner != table) return;
  ttl_abandon(handle->store);
  txn_end(handle);
}

/* Savepoints that the engine's own SQL opens are over before it returns, so it is not told. */
static bool txn_hears_savepoints(const StoreHandle *handle, const void *table) {
  return handle->owner == table && !handle_is_busy(handle);
}

int txn_savepoint(StoreHandle *handle, const void *table, int level) {
  if (!txn_hears_savepoints(handle, table)) return SQLITE_OK;
  return handle_check(handle, ttl_savepoint(handle->store, level));
}

void txn_release(StoreHandle *handle, const void *table, int level) {
  if (txn_hears_savepoints(handle, table)) ttl_release(handle->store, level);
}

void txn_rollback_to(StoreHandle *handle, const void *table, int level) {
  if (txn_hears_savepoints(handle, table)) ttl_rollback_to(handle->store, level);
  txn_note_rollback(handle);
}

int txn_sync(StoreHandle *handle, const void *table) {
  if (handle->owner != table) return SQLITE_OK;
  return handle_check(handle, ttl_prepare_commit(handle->store));
}

void txn_commit(StoreHandle *handle, const void *table) {
  if (handle->owner != table) return;
  ttl_commit(handle->store);
  /* Our own commit has moved the data version, which is no reason to read storage again. */
  if (handle->state.view == VIEW_PINNED) handle->data_version = lock_data_version(handle);
  txn_end(handle);
}

static void txn_undo(StoreHandle *handle) {
  ttl_rollback(handle->store);
  txn_end(handle);
}

void txn_rollback(StoreHandle *handle, const void *table) {
  txn_note_rollback(handle);
  if (handle->owner != table) return;
  if (handle_is_busy(handle)) {
    handle->owner = NULL;
    lifecycle_apply(handle, ON_ROLLBACK_DURING_CALL);
  } else if (handle_database_state(handle) == SQLITE_TXN_WRITE) {
    /* A close that then fails with SQLITE_BUSY calls xRollback too, but the transaction lives on.
     */
    txn_withdraw(handle, table);
  } else {
    txn_undo(handle);
  }
}

bool txn_is_open(const StoreHandle *handle) {
  return handle->state.txn == TXN_JOINED && !sqlite3_get_autocommit(handle->connection->db);
}

void txn_finish_rollback(StoreHandle *handle) {
  if (handle->state.txn == TXN_ROLLBACK_PENDING) txn_undo(handle);
}
