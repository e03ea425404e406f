#include "host/handle.h"

#include "host/error.h"
#include "host/private.h"

Connection *handle_connection(const StoreHandle *handle) {
  return handle->connection;
}

TtlStore *handle_store(const StoreHandle *handle) {
  return handle->store;
}

const char *handle_schema(const StoreHandle *handle) {
  return handle->schema;
}

const char *handle_name(const StoreHandle *handle) {
  return handle->name;
}

const char *handle_vfs_name(const StoreHandle *handle) {
  const sqlite3_vfs *vfs = NULL;
  sqlite3_file_control(handle->connection->db, handle->place == PLACE_MAIN ? NULL : handle->schema,
                       SQLITE_FCNTL_VFS_POINTER, &vfs);
  return vfs ? vfs->zName : "";
}

uint64_t handle_number(const StoreHandle *handle) {
  return handle->number;
}

bool handle_is_built_in(const StoreHandle *handle) {
  return handle->is_built_in;
}

bool handle_is_in_main(const StoreHandle *handle) {
  return handle->place == PLACE_MAIN;
}

bool handle_is_in_temp(const StoreHandle *handle) {
  return handle->place == PLACE_TEMP;
}

/* A node registers its VFS as "dqlite-" and a serial number. */
bool handle_is_on_dqlite(const StoreHandle *handle) {
  return !handle_is_in_temp(handle) &&
         !strncmp(handle_vfs_name(handle), "dqlite-", strlen("dqlite-"));
}

bool handle_has_wall_clock(const StoreHandle *handle) {
  return ttl_options(handle->store)->wall_clock;
}

bool handle_is_busy(const StoreHandle *handle) {
  return handle->state.access != ACCESS_IDLE;
}

int handle_database_state(const StoreHandle *handle) {
  return sqlite3_txn_state(handle->connection->db, handle->schema);
}

sqlite3_stmt **handle_statement(StoreHandle *handle, KeptStatement which) {
  TTL_ASSERT(handle->users > 0 && which < KEPT_STATEMENTS);
  return &handle->statements[which];
}

void *handle_sql_state(StoreHandle *handle) {
  return handle->sql_state;
}

static int handle_fail(StoreHandle *handle, TtlStatus status) {
  Connection *connection = handle->connection;
  const TtlFault *fault = ttl_fault(handle->store);
  switch (status) {
  case TTL_NO_MEMORY: return error_no_memory(connection);
  case TTL_STORAGE: return handle->storage_code;
  case TTL_CORRUPT:
    return error_raise(
        connection, SQLITE_CORRUPT_VTAB,
        "the store '%q' is corrupt: %s; restore the database from a copy, keep what can be "
        "trusted with ttl_repair, or empty the store with ttl_reset",
        handle->name, fault->damage);
  case TTL_NEWER_FORMAT:
    return error_raise(
        connection, SQLITE_ERROR,
        "the store '%q' has format %lld, newer than this release's format %d; upgrade ttlstore",
        handle->name, (long long)fault->bound, TTL_FORMAT);
  default:
    TTL_ASSERT(status == TTL_BROKEN);
    return error_raise(connection, SQLITE_ERROR,
                       "a write to '%q' failed half way; roll the transaction back", handle->name);
  }
}

int handle_check(StoreHandle *handle, TtlStatus status) {
  return status ? handle_fail(handle, status) : SQLITE_OK;
}
