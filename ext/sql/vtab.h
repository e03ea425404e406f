/* What the extension's virtual tables have in common. */
#ifndef TTLSTORE_MODULE_H
#define TTLSTORE_MODULE_H

#include "host/error.h"
#include "host/registry.h"
#include "sql/columns.h"

typedef struct Cursor Cursor;

typedef struct {
  sqlite3_vtab base;
  Connection *connection;
  const Layout *layout;
  Link *link;       /* of a store's own table; NULL for the others */
  Cursor *spare;    /* closed, and kept for the next statement along with its buffers */
  bool reads_dates; /* It was declared for the wall clock (declaration.h). */
  enum { ENCODING_UNKNOWN, ENCODING_UTF8, ENCODING_UTF16 } encoding;
} Table;

/* The module holds a reference to the connection. */
int module_register(Connection *connection, const char *name, const sqlite3_module *module);

/* Makes a table that is safe to use from any schema. The caller declares its columns. */
int table_new(Connection *connection, const Layout *layout, sqlite3_vtab **table);
/* Makes and declares ttl_history or ttl_backups. */
int table_new_function(Connection *connection, const Layout *layout, sqlite3_vtab **table,
                       char **error);
/* Frees a table whose constructor has failed, and hands its message to SQLite. */
void table_abandon(sqlite3_vtab *table, char **error);
int table_free(sqlite3_vtab *table);

/* For ttl_history and ttl_backups: finds the store that a plan names, and locks it. On success the
 * caller ends with table_let_go(). */
int table_take_store(Connection *connection, int flags, const char *terms, sqlite3_value **argv,
                     Link **link);
void table_let_go(Link *link);

/* SQLite merges the branches of an OR by rowid, and those may be on different stores. */
static inline sqlite3_int64 table_rowid(const Link *link, int64_t id) {
  return (sqlite3_int64)(link->number % 0x8000) << 48 | id;
}

static inline Field field_of(const Table *table, int column) {
  return column < 0 ? FIELD_NONE : table->layout->fields[column];
}

static inline int table_report(sqlite3_vtab *table, int code) {
  return code ? report_to_table(((Table *)table)->connection, table, code) : SQLITE_OK;
}

/* Each module's own registration. */
int stores_register(Connection *connection);
int history_register(Connection *connection);
int backups_register(Connection *connection);

#endif
