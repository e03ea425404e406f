/* The entry point, which SQLite calls for each connection that loads the extension. */
#if defined(SQLITE_CORE)
#define TTLSTORE_EXPORT
#elif defined(_WIN32)
#define TTLSTORE_EXPORT __declspec(dllexport)
#else
#define TTLSTORE_EXPORT __attribute__((visibility("default")))
#endif

#include "reaper.h"
#include "sql/install.h"
#include "ttlstore.h"

#define ENTRY_OLDEST_SQLITE 3040000

SQLITE_EXTENSION_INIT1

#ifndef SQLITE_CORE
/* The library calls SQLite through one table of functions, which the first load chooses. A
 * connection of any other copy of SQLite would be handed to the wrong one. */
static int entry_adopt_sqlite(const sqlite3_api_routines *api, char **error) {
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
  TRY(entry_adopt_sqlite(api, error));
#endif
  if (sqlite3_libversion_number() < ENTRY_OLDEST_SQLITE) {
    if (error)
      *error =
          sqlite3_mprintf("ttlstore: needs SQLite 3.40 or later, not %s", sqlite3_libversion());
    return SQLITE_ERROR;
  }
  Connection *connection;
  return install_extension(db, reaper_methods(), &connection);
}
