/* Turning a plan and its arguments into the engine's query. */
#ifndef TTLSTORE_QUERY_H
#define TTLSTORE_QUERY_H

#include "sql/vtab_cursor.h"

/* `query` points at the keys beside it, which borrow from the arguments. */
typedef struct {
  TtlQuery query;
  TtlValue key, low, high;
  bool matches_nothing;
} Query;

/* Call this after access_enter(). It also sets the cursor's time and its parts. */
int query_read(Cursor *cursor, const char *terms, sqlite3_value **argv, Query *query);
int fail_for_missing_now(Connection *connection);

#endif
