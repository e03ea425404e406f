#include "sql/vtab.h"

#include "host/error.h"
#include "host/lock.h"
#include "sql/convert.h"
#include "sql/declaration.h"
#include "sql/plan.h"

int module_register(Connection *connection, const char *name, const sqlite3_module *module) {
  return sqlite3_create_module_v2(connection->db, name, module, connection_retain(connection),
                                  connection_release);
}

int table_new(Connection *connection, const Layout *layout, sqlite3_vtab **result) {
  sqlite3_vtab_config(connection->db, SQLITE_VTAB_INNOCUOUS);
  Table *table = sqlite3_malloc(sizeof *table);
  if (!table) return SQLITE_NOMEM;
  *table = (Table){.connection = connection_retain(connection), .layout = layout};
  *result = &table->base;
  return SQLITE_OK;
}

void table_abandon(sqlite3_vtab *table, char **error) {
  *error = table->zErrMsg;
  table->zErrMsg = NULL;
  table_free(table);
}

int table_new_function(Connection *connection, const Layout *layout, sqlite3_vtab **result,
                       char **error) {
  TRY(table_new(connection, layout, result));
  int code = declaration_choose((Table *)*result);
  if (code) table_abandon(*result, error);
  return code;
}

int table_free(sqlite3_vtab *base) {
  Table *table = (Table *)base;
  link_release(table->link);
  connection_release(table->connection);
  sqlite3_free(base->zErrMsg);
  sqlite3_free(table);
  return SQLITE_OK;
}

int table_take_store(Connection *connection, int flags, const char *terms, sqlite3_value **argv,
                     Link **link) {
  if (flags & PLAN_UNREACHED) {
    return fail(
        connection, SQLITE_ERROR,
        "this query uses store, but its value cannot reach the function; give it as the argument");
  }
  const char *name = NULL;
  for (const char *term = terms; *term; term += 2, argv++) {
    if (*term == 't') TRY(read_store_name(connection, *argv, &name));
  }
  TRY(link_find(connection, name, link));
  int code = (*link)->memory_id ? SQLITE_OK : lock_take(*link);
  if (!code) return SQLITE_OK;
  link_release(*link);
  *link = NULL;
  return code;
}

void table_let_go(Link *link) {
  if (link && !link->memory_id) lock_give_up(link);
  link_release(link);
}
