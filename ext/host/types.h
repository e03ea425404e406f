/* The names that every file of ext/ needs: SQLite's, the engine's, and the host layer's objects. */
#ifndef TTLSTORE_HOST_TYPES_H
#define TTLSTORE_HOST_TYPES_H

#include "store/ttl.h"

#include <sqlite3ext.h>
#include <string.h>

SQLITE_EXTENSION_INIT3

/* The name of the store that every connection has in its main database. */
#define BUILT_IN_NAME "ttlstore"

/* What the extension keeps for one SQLite connection. See host/connection.h. */
typedef struct Connection Connection;
/* One store, as one connection has it open. See host/handle.h. */
typedef struct StoreHandle StoreHandle;

/* The time at which ttl_test_clock() has stopped the wall clock, if it has. */
typedef struct {
  bool is_set;
  int64_t ms;
} TestClock;

/* The prepared statements that a handle keeps for as long as it has a user. */
typedef enum {
  KEPT_READ_ROWS,
  KEPT_READ_SUM,
  KEPT_PUT_ROW,
  KEPT_ERASE_ROWS,
  KEPT_CALL, /* This names the store's table, and so keeps it connected. See host/close_hook.h. */
  KEPT_DATE,
  KEPT_SCHEMAS,
  KEPT_LOCK, /* This is last, as a cursor may be holding it when a rename replaces the others. */
  KEPT_STATEMENTS
} KeptStatement;

/* The reaper is above this layer, which is handed its methods. See host/background.h. */
typedef struct Reaper Reaper;
typedef struct ReaperMethods ReaperMethods;

#endif
