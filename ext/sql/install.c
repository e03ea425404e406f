#include "sql/install.h"

#include "host/close_hook.h"
#include "host/registry.h"
#include "sql/backups_table.h"
#include "sql/collation.h"
#include "sql/functions.h"
#include "sql/history_table.h"
#include "sql/session.h"
#include "sql/store_table.h"

static int install_add_everything(Connection *connection) {
  TRY(close_hook_register(connection));
  TRY(store_table_register(connection));
  TRY(history_table_register(connection));
  TRY(backups_table_register(connection));
  TRY(collation_register(connection));
  return functions_register(connection);
}

static int install_note_our_module(void *found, int columns, char **values, char **names) {
  (void)columns, (void)names;
  *(bool *)found |= values[0] && strcmp(values[0], BUILT_IN_NAME) == 0;
  return SQLITE_OK;
}

/* A first load runs no SELECT. That could read the schema, which takes a lock, and which must not
 * happen before SQLite knows our shadow tables' names. */
static int install_find_earlier_load(sqlite3 *db, Connection **connection) {
  bool found = false;
  *connection = NULL;
  if (sqlite3_exec(db, "PRAGMA module_list", install_note_our_module, &found, NULL) == SQLITE_NOMEM)
    return SQLITE_NOMEM;
  if (found) TRY(functions_find_connection(db, connection));
  /* An error left on the connection would fail an sqlite3_open() that is loading us. */
  return sqlite3_exec(db, "", NULL, NULL, NULL);
}

/* A second load keeps the first one's stores and functions. It does register the modules again,
 * which is how a host gets working built-in tables back after sqlite3_deserialize(). */
int install_extension(sqlite3 *db, const ReaperMethods *reaper, Connection **connection) {
  TRY(install_find_earlier_load(db, connection));
  if (*connection) {
    TRY(close_hook_register(*connection));
    return session_reload_modules(*connection, true);
  }
  *connection = registry_new_connection(db, sizeof(Session), reaper);
  if (!*connection) return SQLITE_NOMEM;
  int code = install_add_everything(*connection);
  registry_release_connection(*connection);
  return code;
}
