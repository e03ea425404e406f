/* Cursors over a store's table and over the functions of history_table.h. */
#ifndef TTLSTORE_SQL_VTAB_CURSOR_H
#define TTLSTORE_SQL_VTAB_CURSOR_H

#include "sql/vtab.h"

/* These are SQLite's methods of the same names. */
int vtab_cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor);
int vtab_cursor_close(sqlite3_vtab_cursor *cursor);
int vtab_cursor_filter(sqlite3_vtab_cursor *cursor, int flags, const char *terms, int argc,
                       sqlite3_value **argv);
int vtab_cursor_next(sqlite3_vtab_cursor *cursor);
int vtab_cursor_eof(sqlite3_vtab_cursor *cursor);
int vtab_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column);
int vtab_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);
/* Frees the closed cursor that a table has kept. It accepts NULL. */
void vtab_cursor_free(VtabCursor *cursor);

#endif
