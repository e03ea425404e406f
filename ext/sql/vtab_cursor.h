/* Cursors over a store's table and over ttl_history: the reading half of both modules. */
#ifndef TTLSTORE_CURSOR_H
#define TTLSTORE_CURSOR_H

#include "sql/ranges.h"
#include "sql/vtab.h"

struct Cursor {
  sqlite3_vtab_cursor base;
  Link *link; /* For ttl_history, xFilter finds this and the cursor holds it. */
  TtlScan *scan;
  int flags; /* These are the PLAN_ flags. */

  bool has_sample;
  int64_t sample_ms;
  bool has_now, now_is_present; /* The query gave `now`, and gave it as the word 'now'. */
  int64_t time;

  uint64_t unread_comparands; /* This was the connection's count when the cursor was opened. */
  TtlRange ttl; /* The engine has no test of this, so the cursor skips the rows outside it. */
  Parts parts;

  /* While counting there is no scan, until a column turns out to be wanted after all. */
  bool counting;
  int64_t position, count;
  const TtlVersion *row;
  unsigned fields_read; /* This has a bit for each field read since the row's name was. */
};

int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor);
int cursor_close(sqlite3_vtab_cursor *cursor);
int cursor_filter(sqlite3_vtab_cursor *cursor, int flags, const char *terms, int argc,
                  sqlite3_value **argv);
int cursor_next(sqlite3_vtab_cursor *cursor);
int cursor_eof(sqlite3_vtab_cursor *cursor);
int cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column);
int cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);
void cursor_free(Cursor *cursor);

#endif
