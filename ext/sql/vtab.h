/* What a store's table and the table-valued functions have in common. */
#ifndef TTLSTORE_SQL_VTAB_H
#define TTLSTORE_SQL_VTAB_H

#include "host/error.h"
#include "host/handle.h"
#include "sql/columns.h"

typedef struct VtabCursor VtabCursor;

typedef struct {
  sqlite3_vtab base;
  Connection *connection;
  const VtabLayout *layout;
  StoreHandle *handle; /* This is set only for a store's own table. */
  VtabCursor *spare;   /* This closed cursor is kept, with its buffers, for the next statement. */
  bool reads_dates;    /* It was declared for the wall clock (sql/declaration.h). */
  enum { ENCODING_UNKNOWN, ENCODING_UTF8, ENCODING_UTF16 } encoding;
} Vtab;

/* Makes a table that is safe to use from any schema. The caller declares its columns. */
int vtab_new(Connection *connection, const VtabLayout *layout, sqlite3_vtab **table);
int vtab_free(sqlite3_vtab *table);
/* Frees a table whose constructor has failed, and hands its message to SQLite. */
void vtab_abandon(sqlite3_vtab *table, char **error);

/* SQLite merges the branches of an OR by rowid, and those may be on different stores. */
static inline sqlite3_int64 vtab_rowid(const StoreHandle *handle, int64_t id) {
  return (sqlite3_int64)(handle_number(handle) % 0x8000) << 48 | id;
}

static inline Field vtab_field(const Vtab *table, int column) {
  return column < 0 ? FIELD_NONE : table->layout->fields[column];
}

/* Hands the message of a failure to SQLite. Every method returns its code through this. */
static inline int vtab_report(sqlite3_vtab *table, int code) {
  return code ? error_give_to_table(((Vtab *)table)->connection, table, code) : SQLITE_OK;
}

#endif
