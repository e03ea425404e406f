#include "host/ddl.h"

#include "host/access.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/lifecycle.h"
#include "host/registry.h"
#include "host/shadow.h"
#include "host/statement.h"
#include "host/statement_time.h"
#include "host/txn.h"

/* A store in `temp` that has lost its marker must still connect, so that it can be dropped. */
#define DDL_LOST_MARKER (-1)

/* SQLite calls the same constructor to create and to connect, as the built-in table requires. It
 * creates from a running statement that writes and gives no rows, never from the extension's own
 * SQL, and straight after it has added the table as the last row of the schema. */
static int ddl_is_being_created(Connection *connection, const char *schema, const char *name,
                                bool *is_creating) {
  *is_creating = false;
  if (connection->own_sql_depth || sqlite3_txn_state(connection->db, schema) != SQLITE_TXN_WRITE ||
      !connection_writers(connection).plain) {
    return SQLITE_OK;
  }
  int64_t is_last;
  TRY(statement_ask(connection, &is_last,
                    "SELECT name = %Q FROM \"%w\".sqlite_master ORDER BY rowid DESC LIMIT 1", name,
                    schema));
  *is_creating = is_last;
  return SQLITE_OK;
}

static int ddl_connect_in_temp(Connection *connection, const char *name, const TtlOptions *options,
                               StoreHandle **handle, bool *is_new) {
  int64_t id;
  TRY(shadow_find_marker(connection, name, &id));
  if (!id) TRY(ddl_is_being_created(connection, "temp", name, is_new));
  if (*is_new) {
    sqlite3_randomness(sizeof id, &id);
    id = (id & INT64_MAX) | 1;
    TRY(shadow_create(connection, "temp", name, id));
  }
  return registry_open(connection, "temp", name, id ? id : DDL_LOST_MARKER, options, handle);
}

static int ddl_write_options(StoreHandle *handle, const TtlOptions *options, bool *is_new) {
  *is_new = !ttl_is_stored(handle->store);
  if (*is_new) {
    TtlResult result;
    statement_time_take(handle);
    int code = handle_check(
        handle,
        access_write(handle, &(TtlRequest){.op = TTL_CONFIGURE, .options = options}, &result));
    /* No table has joined the transaction yet, so the store will learn the outcome from storage. */
    if (handle->state.txn == TXN_NONE) ttl_abandon(handle->store);
    return code;
  }
  if (ttl_options(handle->store)->declared || !options->declared) return SQLITE_OK;
  return error_raise(handle->connection, SQLITE_ERROR,
                     "the built-in store is already in use; change its options with ttl_config");
}

/* Without options, the built-in store waits for its first write. */
static int ddl_create_if_new(StoreHandle *handle, const TtlOptions *options, bool *is_new) {
  if (handle_is_busy(handle) || (handle->is_built_in && !options->declared)) return SQLITE_OK;
  bool is_creating;
  TRY(ddl_is_being_created(handle->connection, handle->schema, handle->name, &is_creating));
  if (!is_creating) return SQLITE_OK;
  ShadowState state;
  TRY(shadow_state(handle->connection, handle->schema, handle->name, &state));
  if (state == SHADOW_OURS && !handle->is_built_in) return SQLITE_OK;
  TRY(shadow_create(handle->connection, handle->schema, handle->name, 0));
  TRY(access_enter(handle));
  return access_leave(handle, ddl_write_options(handle, options, is_new));
}

int ddl_connect(Connection *connection, const char *schema, const char *name,
                const TtlOptions *options, StoreHandle **handle, bool *is_new) {
  *is_new = false;
  if (!sqlite3_stricmp(schema, "temp"))
    return ddl_connect_in_temp(connection, name, options, handle, is_new);
  TRY(registry_open(connection, schema, name, 0, options, handle));
  return ddl_create_if_new(*handle, options, is_new);
}

void ddl_disconnect(StoreHandle *handle, const void *table) {
  handle->connection->name_generation++;
  txn_withdraw(handle, table);
}

int ddl_rename(StoreHandle *handle, const char *name) {
  TRY(shadow_rename(handle, name));
  return registry_rename(handle, name);
}

int ddl_drop(StoreHandle *handle) {
  TRY(shadow_drop(handle));
  lifecycle_apply(handle, ON_DOUBT);
  handle->is_dropped = sqlite3_get_autocommit(handle->connection->db);
  /* This statement would keep an older instance of the table, and so the store's memory, alive. */
  statement_finalize(handle->connection, &handle->statements[KEPT_CALL]);
  return SQLITE_OK;
}

int ddl_is_shadow_suffix(const char *suffix) {
  return !sqlite3_stricmp(suffix, SHADOW_SUFFIX);
}
