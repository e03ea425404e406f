/* Turning a plan and its arguments into the engine's query. */
#ifndef TTLSTORE_SQL_QUERY_H
#define TTLSTORE_SQL_QUERY_H

#include "sql/ranges.h"

/* The part of a cursor that says what it is reading. */
typedef struct {
  StoreHandle *handle; /* For ttl_history, xFilter finds this and the cursor holds it. */
  int flags;           /* These are the PLAN_ flags. */
  bool is_history;
  bool has_clock_reading; /* The clock is read once for a cursor, however often it is filtered. */
  int64_t clock_ms;
  bool has_now, now_is_present; /* The query gave `now`, and gave it as the word 'now'. */
  int64_t time;
  TtlRange ttl; /* The engine has no test of this, so the cursor skips the rows outside it. */
  KeyRanges ranges;
} QueryContext;

/* `query` points at the keys beside it, which borrow from the arguments. */
typedef struct {
  TtlQuery query;
  TtlValue key, low, high;
  bool matches_nothing;
} SqlQuery;

/* Call this after access_enter(). It also sets the context's time and its ranges. */
int query_read(QueryContext *context, const char *terms, sqlite3_value **argv, SqlQuery *query);
int query_refuse_missing_now(Connection *connection);

#endif
