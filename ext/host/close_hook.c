#include "host/close_hook.h"

#include "host/private.h"
#include "host/registry.h"
#include "host/statement.h"

typedef struct {
  sqlite3_vtab base;
  Connection *connection;
} CloseHook;

static int close_hook_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                              sqlite3_vtab **table, char **error) {
  (void)argc, (void)argv, (void)error;
  TRY(sqlite3_declare_vtab(db, "CREATE TABLE x(unused)"));
  CloseHook *hook = sqlite3_malloc(sizeof *hook);
  if (!hook) return SQLITE_NOMEM;
  *hook = (CloseHook){.connection = registry_retain_connection(connection)};
  hook->connection->has_close_hook = true;
  *table = &hook->base;
  return SQLITE_OK;
}

/* Any statement that writes may name a store, through a trigger on the shadow table. */
static sqlite3_stmt **close_hook_find_statement(const Connection *connection) {
  for (StoreHandle *handle = connection->handles; handle; handle = handle->next) {
    for (KeptStatement which = KEPT_PUT_ROW; which <= KEPT_CALL; which++) {
      if (handle->statements[which]) return &handle->statements[which];
    }
  }
  return NULL;
}

static int close_hook_disconnect(sqlite3_vtab *table) {
  Connection *connection = ((CloseHook *)table)->connection;
  connection->has_close_hook = false;
  /* Finalizing one may disconnect a table and free a handle, so each search starts afresh. */
  for (sqlite3_stmt **statement; (statement = close_hook_find_statement(connection));)
    statement_finalize(connection, statement);
  registry_release_connection(connection);
  sqlite3_free(table);
  return SQLITE_OK;
}

/* With no plan the table can never be opened, and no statement that names it is ever kept. */
static int close_hook_refuse_plan(sqlite3_vtab *table, sqlite3_index_info *info) {
  (void)table, (void)info;
  return SQLITE_CONSTRAINT;
}

int close_hook_register(Connection *connection) {
  static const sqlite3_module module = {.xConnect = close_hook_connect,
                                        .xBestIndex = close_hook_refuse_plan,
                                        .xDisconnect = close_hook_disconnect};
  return registry_add_module(connection, CLOSE_HOOK_TABLE, &module);
}
