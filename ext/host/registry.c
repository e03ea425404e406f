#include "host/registry.h"

#include "host/background.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/lifecycle.h"
#include "host/shadow.h"
#include "host/statement.h"
#include "host/storage.h"

#define REGISTRY_BUILT_IN_ALIAS "main." BUILT_IN_NAME

/* ---- Making and freeing handles ---- */

static void *registry_resize(void *block, size_t size) {
  return sqlite3_realloc64(block, size);
}

static void registry_randomize(void *bytes, size_t size) {
  sqlite3_randomness((int)size, bytes);
}

/* A hard limit sets the soft one too. */
static size_t registry_headroom(void) {
  sqlite3_int64 limit = sqlite3_soft_heap_limit64(-1), left = limit - sqlite3_memory_used();
  if (!limit || left > INT32_MAX) return SIZE_MAX;
  return left > 0 ? (size_t)left : 0;
}

static TtlHost registry_host(void) {
  return (TtlHost){registry_resize, sqlite3_free, registry_randomize, registry_headroom};
}

static void registry_finalize_statements(StoreHandle *handle, KeptStatement end) {
  for (KeptStatement which = 0; which < end; which++)
    statement_finalize(handle->connection, &handle->statements[which]);
}

static void registry_unlist(StoreHandle *handle) {
  StoreHandle **place = &handle->connection->handles;
  while (*place != handle) place = &(*place)->next;
  *place = handle->next;
}

static void registry_list_first(StoreHandle *handle) {
  handle->next = handle->connection->handles;
  handle->connection->handles = handle;
}

static void registry_free_handle(StoreHandle *handle) {
  TTL_ASSERT(!handle->users && !handle->read_locks && !handle_is_busy(handle));
  registry_unlist(handle);
  background_stop(handle);
  ttl_close(handle->store);
  sqlite3_free(handle->schema);
  sqlite3_free(handle->name);
  sqlite3_free(handle->alias);
  sqlite3_free(handle);
}

static bool registry_is_built_in(StorePlace place, const char *name) {
  return place == PLACE_MAIN && !sqlite3_stricmp(name, BUILT_IN_NAME);
}

static StoreHandle *registry_new_handle(Connection *connection, const char *schema,
                                        const char *name, int64_t marker_id,
                                        const TtlOptions *options) {
  StoreHandle *handle = sqlite3_malloc(sizeof *handle);
  if (!handle) return NULL;
  TtlHost host = registry_host();
  TtlRows rows = storage_rows(handle);
  StorePlace place = sqlite3_stricmp(schema, "main") ? PLACE_ATTACHED : PLACE_MAIN;
  *handle =
      (StoreHandle){.connection = connection,
                    .store = ttl_open(&host, marker_id ? NULL : &rows, connection->cache, options),
                    .schema = sqlite3_mprintf("%s", schema),
                    .name = sqlite3_mprintf("%s", name),
                    .place = marker_id ? PLACE_TEMP : place,
                    .is_built_in = registry_is_built_in(place, name),
                    .marker_id = marker_id,
                    .number = connection->handles_made++};
  registry_list_first(handle);
  if (handle->store && handle->schema && handle->name) return handle;
  registry_free_handle(handle);
  return NULL;
}

/* ---- Connections ---- */

Connection *registry_new_connection(sqlite3 *db, size_t sql_state_bytes,
                                    const ReaperMethods *reaper) {
  Connection *connection = sqlite3_malloc64(sizeof *connection + sql_state_bytes);
  if (!connection) return NULL;
  *connection =
      (Connection){.db = db, .references = 1, .reaper_methods = reaper, .name_generation = 1};
  memset(connection->sql_state, 0, sql_state_bytes);
  TtlHost host = registry_host();
  connection->cache = ttl_cache_open(&host);
  if (connection->cache) return connection;
  sqlite3_free(connection);
  return NULL;
}

Connection *registry_retain_connection(Connection *connection) {
  connection->references++;
  return connection;
}

void registry_release_connection(void *pointer) {
  Connection *connection = pointer;
  TTL_ASSERT(connection->references > 0);
  if (--connection->references) return;
  while (connection->handles) registry_free_handle(connection->handles);
  ttl_cache_close(connection->cache);
  sqlite3_free(connection->error);
  sqlite3_free(connection);
}

int registry_add_module(Connection *connection, const char *name, const sqlite3_module *module) {
  return sqlite3_create_module_v2(connection->db, name, module,
                                  registry_retain_connection(connection),
                                  registry_release_connection);
}

/* ---- Users of a handle ---- */

int registry_rename(StoreHandle *handle, const char *name) {
  char *copy = sqlite3_mprintf("%s", name);
  if (!copy) return error_no_memory(handle->connection);
  sqlite3_free(handle->name);
  handle->name = copy;
  handle->is_built_in = registry_is_built_in(handle->place, name);
  lifecycle_apply(handle, ON_DOUBT);
  handle->connection->name_generation++;
  registry_unlist(handle);
  registry_list_first(handle);
  registry_finalize_statements(handle, KEPT_LOCK);
  return background_follow_rename(handle);
}

/* A NULL schema matches any. */
static bool registry_has_name(const StoreHandle *handle, const char *schema, const char *name) {
  return (!schema || !sqlite3_stricmp(handle->schema, schema)) &&
         !sqlite3_stricmp(handle->name, name);
}

int registry_open(Connection *connection, const char *schema, const char *name, int64_t marker_id,
                  const TtlOptions *options, StoreHandle **result) {
  StoreHandle *handle = connection->handles;
  while (handle && (handle->is_dropped || handle->marker_id != marker_id ||
                    (!marker_id && !registry_has_name(handle, schema, name)))) {
    handle = handle->next;
  }
  if (!handle) handle = registry_new_handle(connection, schema, name, marker_id, options);
  if (!handle) return error_no_memory(connection);
  handle->users++;
  /* The same name may now stand for another store, or even for another file. */
  lifecycle_apply(handle, ON_DOUBT);
  handle->pager = PAGER_UNKNOWN;
  background_stop_if_detached(handle);
  connection->name_generation++;
  connection->has_idle_handles |= handle->next != NULL;
  ttl_declare(handle->store, options);
  /* Only a rename that was rolled back leaves a store in `temp` under the wrong name. */
  int code = registry_has_name(handle, schema, name) ? SQLITE_OK : registry_rename(handle, name);
  if (code) registry_release(handle);
  *result = code ? NULL : handle;
  return code;
}

void registry_release(StoreHandle *handle) {
  TTL_ASSERT(!handle || handle->users > 0);
  if (!handle || --handle->users) return;
  registry_finalize_statements(handle, KEPT_STATEMENTS);
  handle->connection->name_generation++;
  handle->connection->has_idle_handles = true;
  if (handle->is_dropped) registry_free_handle(handle);
}

StoreHandle *registry_any_in_use(const Connection *connection) {
  StoreHandle *handle = connection->handles;
  while (handle && !handle->users) handle = handle->next;
  return handle;
}

void registry_collect(Connection *connection) {
  for (StoreHandle *handle = connection->handles; handle; handle = handle->next)
    background_stop_if_detached(handle);
  /* Inside a transaction, a rollback could still bring any store back. */
  if (!connection->has_idle_handles || !sqlite3_get_autocommit(connection->db)) return;
  connection->has_idle_handles = false;
  for (StoreHandle *handle = connection->handles; handle;) {
    /* Our own statement may be all that keeps a detached database's table connected. */
    if (handle_database_state(handle) < 0)
      statement_finalize(connection, &handle->statements[KEPT_CALL]);
    bool is_gone = !handle->users && shadow_is_gone(handle);
    StoreHandle *next = handle->next;
    if (is_gone) registry_free_handle(handle);
    handle = next;
  }
}

/* ---- Finding a store by name ---- */

void registry_note_plan(Connection *connection, StoreHandle *handle) {
  connection->planned = handle;
}

/* Has SQLite resolve the name, as it would in a query, and sees which store it plans for. */
static int registry_resolve_name(Connection *connection, const char *schema, const char *name,
                                 StoreHandle **handle) {
  sqlite3_stmt *statement = NULL;
  connection->planned = NULL;
  int code = statement_prepare(connection, &statement, "SELECT 1 FROM \"%w%s%w\"",
                               schema ? schema : "", schema ? "\".\"" : "", name);
  *handle = !code && connection->planned && registry_has_name(connection->planned, schema, name)
                ? connection->planned
                : NULL;
  if (*handle) (*handle)->users++;
  sqlite3_finalize(statement);
  bool no_table =
      code == SQLITE_ERROR && connection->error && !strncmp(connection->error, "no such", 7);
  return no_table ? SQLITE_OK : code;
}

/* A dot divides a schema from a name, unless what comes before it is no schema. */
static int registry_resolve_alias(Connection *connection, const char *alias, StoreHandle **handle) {
  const char *dot = strchr(alias, '.');
  char *schema = sqlite3_mprintf("%.*s", dot ? (int)(dot - alias) : 0, alias);
  if (!schema) return error_no_memory(connection);
  bool qualified = dot && sqlite3_txn_state(connection->db, schema) >= 0;
  int code = qualified ? registry_resolve_name(connection, schema, dot + 1, handle) : SQLITE_OK;
  sqlite3_free(schema);
  if (!code && !*handle) code = registry_resolve_name(connection, NULL, alias, handle);
  if (code || *handle) return code;
  if (!strcmp(alias, REGISTRY_BUILT_IN_ALIAS)) {
    return error_raise(connection, SQLITE_ERROR,
                       "a table or view named " BUILT_IN_NAME
                       " hides the built-in store; rename it");
  }
  return error_raise(
      connection, SQLITE_ERROR,
      "there is no store named '%.100q'; CREATE VIRTUAL TABLE ... USING ttlstore makes one", alias);
}

int registry_find(Connection *connection, const char *name, StoreHandle **result) {
  const char *alias = name ? name : REGISTRY_BUILT_IN_ALIAS;
  connection->store_was_missing = false;
  registry_collect(connection);
  for (StoreHandle *handle = connection->handles; handle; handle = handle->next) {
    if (handle->alias_generation != connection->name_generation ||
        strcmp(handle->alias, alias) != 0)
      continue;
    handle->users++;
    *result = handle;
    return SQLITE_OK;
  }
  *result = NULL;
  int code = registry_resolve_alias(connection, alias, result);
  StoreHandle *handle = *result;
  if (!handle) return code;
  sqlite3_free(handle->alias);
  handle->alias = sqlite3_mprintf("%s", alias);
  handle->alias_generation = handle->alias ? connection->name_generation : 0;
  return SQLITE_OK;
}

void registry_note_missing_store(Connection *connection) {
  connection->store_was_missing = true;
}

bool registry_forget_stale_names(Connection *connection) {
  if (!connection->store_was_missing) return false;
  connection->store_was_missing = false;
  connection->name_generation++;
  return true;
}
