#include "sql/vtab.h"

#include "host/connection.h"
#include "host/registry.h"
#include "sql/columns.h"

int vtab_new(Connection *connection, const VtabLayout *layout, sqlite3_vtab **result) {
  sqlite3_vtab_config(connection_db(connection), SQLITE_VTAB_INNOCUOUS);
  Vtab *table = sqlite3_malloc(sizeof *table);
  if (!table) return SQLITE_NOMEM;
  *table = (Vtab){.connection = registry_retain_connection(connection), .layout = layout};
  *result = &table->base;
  return SQLITE_OK;
}

void vtab_abandon(sqlite3_vtab *table, char **error) {
  *error = table->zErrMsg;
  table->zErrMsg = NULL;
  vtab_free(table);
}

int vtab_free(sqlite3_vtab *base) {
  Vtab *table = (Vtab *)base;
  registry_release(table->handle);
  registry_release_connection(table->connection);
  sqlite3_free(base->zErrMsg);
  sqlite3_free(table);
  return SQLITE_OK;
}
