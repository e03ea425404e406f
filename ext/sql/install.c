#if defined(SQLITE_CORE)
#define TTLSTORE_EXPORT
#elif defined(_WIN32)
#define TTLSTORE_EXPORT __declspec(dllexport)
#else
#define TTLSTORE_EXPORT __attribute__((visibility("default")))
#endif

#include "sql/install.h"

#include "host/close_hook.h"
#include "sql/collation.h"
#include "sql/functions.h"
#include "sql/vtab.h"
#include "ttlstore.h"

#define OLDEST_SQLITE 3040000

SQLITE_EXTENSION_INIT1

static int register_modules(Connection *connection) {
  TRY(anchor_register(connection));
  TRY(stores_register(connection));
  TRY(history_register(connection));
  return backups_register(connection);
}

static int note_our_module(void *found, int columns, char **values, char **names) {
  (void)columns, (void)names;
  *(bool *)found |= values[0] && strcmp(values[0], BUILT_IN_NAME) == 0;
  return SQLITE_OK;
}

/* A first load runs no SELECT. That could read the schema, which takes a lock, and which must not
 * happen before SQLite knows our shadow tables' names. */
static int find_earlier_load(sqlite3 *db, Connection **connection) {
  bool found = false;
  *connection = NULL;
  if (sqlite3_exec(db, "PRAGMA module_list", note_our_module, &found, NULL) == SQLITE_NOMEM)
    return SQLITE_NOMEM;
  if (found) TRY(functions_find_connection(db, connection));
  /* An error left on the connection would fail an sqlite3_open() that is loading us. */
  return sqlite3_exec(db, "", NULL, NULL, NULL);
}

/* A second load keeps the first one's stores and functions. It does register the modules again,
 * which is how a host gets working built-in tables back after sqlite3_deserialize(). */
int install_extension(sqlite3 *db, Connection **connection) {
  TRY(find_earlier_load(db, connection));
  if (*connection) return register_modules(*connection);
  *connection = connection_new(db);
  if (!*connection) return SQLITE_NOMEM;
  int code = register_modules(*connection);
  if (!code) code = collations_register(*connection);
  if (!code) code = functions_register(*connection);
  connection_release(*connection);
  return code;
}

#ifndef SQLITE_CORE
/* The library calls SQLite through one table of functions, which the first load chooses. A
 * connection of any other copy of SQLite would be handed to the wrong one. */
static int adopt_sqlite(const sqlite3_api_routines *api, char **error) {
  const sqlite3_api_routines *adopted = __atomic_load_n(&sqlite3_api, __ATOMIC_ACQUIRE);
  /* It is written only once, since other threads may already be calling through it. */
  if (!adopted && __atomic_compare_exchange_n(&sqlite3_api, &adopted, api, false, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE)) {
    return SQLITE_OK;
  }
  if (adopted == api) return SQLITE_OK;
  if (error) {
    *error =
        api->mprintf("ttlstore: another copy of SQLite in this process has already loaded this "
                     "library; copy the library's file to another folder and load that");
  }
  return SQLITE_ERROR;
}
#endif

TTLSTORE_EXPORT int sqlite3_ttlstore_init(sqlite3 *db, char **error,
                                          const sqlite3_api_routines *api) {
#ifdef SQLITE_CORE
  (void)api;
#else
  TRY(adopt_sqlite(api, error));
#endif
  if (sqlite3_libversion_number() < OLDEST_SQLITE) {
    if (error)
      *error =
          sqlite3_mprintf("ttlstore: needs SQLite 3.40 or later, not %s", sqlite3_libversion());
    return SQLITE_ERROR;
  }
  Connection *connection;
  return install_extension(db, &connection);
}
