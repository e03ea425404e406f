/* What the SQL layer remembers about a connection and its stores. The host layer holds the room. */
#ifndef TTLSTORE_SQL_SESSION_H
#define TTLSTORE_SQL_SESSION_H

#include "host/types.h"

#define SESSION_MOST_NAMES 48

/* A function or a module through which SQL can reach a store. */
typedef struct {
  const char *name;
  const sqlite3_module *module; /* This is NULL for a function. */
} SessionName;

typedef struct {
  SessionName names[SESSION_MOST_NAMES];
  size_t name_count;

  bool has_wall_clock;  /* Some store has been seen with the wall clock (sql/declaration.h). */
  int64_t scan_present; /* The collations read 'now' as this, the latest scan's present. */
  uint64_t unread_comparands; /* This counts the texts that the collations could not read. */
  int collation_failure;      /* A collation cannot fail, so it leaves its code for the scan. */
  bool is_updating;           /* An UPDATE has written a row since a scan last named one. */
} Session;

typedef struct {
  bool declared_manual; /* One of its tables has the manual clock's columns (sql/declaration.h). */
} SessionStore;

Session *session_of(Connection *connection);
SessionStore *session_of_store(StoreHandle *handle);

/* Notes the name of a function that takes a store. The name must be static. */
void session_add_function(Connection *connection, const char *name);
/* Notes a module, whose name and methods must be static, and registers it. */
int session_add_module(Connection *connection, const char *name, const sqlite3_module *module);
/* Registers the table-valued functions again, and with `and_stores` the stores' own module too.
 * SQLite then discards their built-in tables, and connects new ones. */
int session_reload_modules(Connection *connection, bool and_stores);

#endif
