#include "host/close_hook.h"

#include "host/registry.h"
#include "host/statement.h"
#include "sql/vtab.h"

static int anchor_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                          sqlite3_vtab **table, char **error) {
  (void)argc, (void)argv, (void)error;
  TRY(sqlite3_declare_vtab(db, "CREATE TABLE x(unused)"));
  TRY(table_new(connection, NULL, table));
  ((Connection *)connection)->anchored = true;
  return SQLITE_OK;
}

static int anchor_disconnect(sqlite3_vtab *table) {
  Connection *connection = ((Table *)table)->connection;
  connection->anchored = false;
  for (Link *link = connection->links; link;) {
    /* A trigger on the shadow table can make any statement that writes name a store. */
    StatementId id = SQL_PUT;
    while (id <= SQL_CALL && !link->statements[id]) id++;
    if (id > SQL_CALL) {
      link = link->next;
      continue;
    }
    /* This may disconnect a table and free a link, so the list is walked again. */
    statement_finalize(connection, &link->statements[id]);
    link = connection->links;
  }
  return table_free(table);
}

/* So it can never be opened, and no statement that names it is ever kept. */
static int anchor_refuse_plan(sqlite3_vtab *table, sqlite3_index_info *info) {
  (void)table, (void)info;
  return SQLITE_CONSTRAINT;
}

int anchor_register(Connection *connection) {
  static const sqlite3_module module = {.xConnect = anchor_connect,
                                        .xBestIndex = anchor_refuse_plan,
                                        .xDisconnect = anchor_disconnect};
  return module_register(connection, "ttlstore_anchor", &module);
}

bool anchor_holds(Connection *connection) {
  if (connection->anchored) return true;
  /* Naming it is enough to connect it. */
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(connection->db, "SELECT 1 FROM main.ttlstore_anchor", -1, &statement, NULL);
  sqlite3_finalize(statement);
  return connection->anchored;
}
