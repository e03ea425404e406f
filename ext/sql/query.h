/* Turning a plan and its arguments into the engine's query. */
#ifndef TTLSTORE_SQL_QUERY_H
#define TTLSTORE_SQL_QUERY_H

#include "sql/ranges.h"

/* The part of a cursor that says what it is reading. */
typedef struct {
  StoreHandle *handle; /* For a function, xFilter finds this and the cursor holds it. */
  int flags;           /* These are the PLAN_ flags. */
  TtlScanKind kind;
  bool has_clock_reading; /* The clock is read once for a cursor, however often it is filtered. */
  bool has_now;           /* The query gave `now`, if only as the word 'now'. */
  TtlWhen when;           /* Its time is set even if it is not named. */
  TtlRange ttl; /* The engine has no test of this, so the cursor skips the rows outside it. */
  KeyRanges ranges;
} QueryContext;

/* `query` points at the keys beside it, which borrow from the arguments. */
typedef struct {
  TtlQuery query;
  TtlValue key, low, high, tag;
  bool matches_nothing;
} SqlQuery;

/* Call this after access_enter(). It also sets the context's time and its ranges. */
int query_read(QueryContext *context, const char *terms, sqlite3_value **argv, SqlQuery *query);
int query_refuse_missing_now(Connection *connection);

#endif
