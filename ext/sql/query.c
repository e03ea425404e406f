#include "sql/query.h"

#include "host/error.h"
#include "host/handle.h"
#include "host/statement_time.h"
#include "sql/convert.h"
#include "sql/plan.h"
#include "sql/quantity.h"
#include "sql/ranges.h"
#include "sql/session.h"

int query_refuse_missing_now(Connection *connection) {
  return error_raise(
      connection, SQLITE_ERROR,
      "this query uses now, but no single value of it can reach the store; write now = <time>, "
      "in ON for an outer join, or use ttl_history for a range of times");
}

/* Reads milliseconds. Unlike a ttl that is written, a bound may be zero, negative or too large. */
static int query_read_ttl_bound(StoreHandle *handle, sqlite3_value *sql, const TtlValue *value,
                                int64_t *bound, int *side) {
  if (value->type != TTL_INTEGER && value->type != TTL_REAL)
    return quantity_span(value, true, bound) ? SQLITE_OK
                                             : convert_read_duration(handle, sql, "ttl", bound);
  if (!quantity_scale(value, 1000, true, bound))
    *side = (value->type == TTL_REAL ? value->real < 0 : value->integer < 0) ? -1 : 1;
  return SQLITE_OK;
}

/* Finds the times nearest to a value, `below` <= value <= `above`, which a real may fall between.
 * For one beyond all times, `*side` is -1 or 1. */
static int query_read_bound(QueryContext *context, sqlite3_value *sql, const char *what,
                            int64_t *below, int64_t *above, int *side) {
  TtlValue value;
  TRY(convert_read_value(handle_connection(context->handle), sql, &value));
  ttl_read_number(&value, &value);
  if (handle_has_wall_clock(context->handle) && !strcmp(what, "ttl")) {
    TRY(query_read_ttl_bound(context->handle, sql, &value, below, side));
    *above = *below;
  } else if (value.type != TTL_REAL || handle_has_wall_clock(context->handle)) {
    TRY(convert_read_time(context->handle, sql, what, context->when.system_ms, below));
    *above = *below;
  } else if (value.real >= (double)INT64_MIN && value.real < -(double)INT64_MIN) {
    int64_t whole = (int64_t)value.real;
    *below = whole - (value.real < (double)whole);
    *above = whole + (value.real > (double)whole);
  } else {
    *side = value.real < 0 ? -1 : 1;
  }
  return SQLITE_OK;
}

static int query_narrow_range(QueryContext *context, const char *term, sqlite3_value *sql,
                              SqlQuery *query) {
  TtlRange *range = term[0] == 'l'   ? &context->ttl
                    : term[0] == 's' ? &query->query.since
                                     : &query->query.end;
  const char *what = term[0] == 's'                      ? "since"
                     : context->kind == TTL_SCAN_HISTORY ? "until"
                                                         : "expires";
  bool sets_min = strchr("=>}", term[1]), sets_max = strchr("=<{", term[1]);
  int64_t below = 0, above = 0;
  int side = 0;
  range->applies = true;
  if (!sql_is_null(sql))
    TRY(query_read_bound(context, sql, term[0] == 'l' ? "ttl" : what, &below, &above, &side));
  if (sql_is_null(sql) || side) {
    query->matches_nothing |= !side || (side > 0 ? sets_min : sets_max);
    return SQLITE_OK;
  }
  int64_t min = above, max = below;
  if (term[1] == '>') query->matches_nothing |= __builtin_add_overflow(below, 1, &min);
  if (term[1] == '<') query->matches_nothing |= __builtin_sub_overflow(above, 1, &max);
  if (sets_min && min > range->min) range->min = min;
  if (sets_max && max < range->max) range->max = max;
  return SQLITE_OK;
}

static int query_take_key(QueryContext *context, char test, sqlite3_value *sql, SqlQuery *query) {
  TtlValue *key = test == '=' ? &query->key : test == '>' ? &query->low : &query->high;
  *(test == '=' ? &query->query.key : test == '>' ? &query->query.low : &query->query.high) = key;
  TRY(convert_read_value(handle_connection(context->handle), sql, key));
  query->matches_nothing |= key->type == TTL_NULL;
  /* Like a literal, a parameter has no affinity. */
  if (test != '>' && sqlite3_value_frombind(sql)) query->query.loose = false;
  /* convert_read_value() skips a blob too large to store, but as a bound it still has a place. */
  if (test != '=' && key->type == TTL_BLOB && key->size && !key->bytes) {
    key->bytes = sqlite3_value_blob(sql);
    if (!key->bytes) return error_no_memory(handle_connection(context->handle));
  }
  return SQLITE_OK;
}

static int query_take_key_term(QueryContext *context, char test, sqlite3_value *sql,
                               SqlQuery *query) {
  if (test == '*')
    return query->query.by_end ? SQLITE_OK
                               : ranges_from_pattern(&context->ranges, context->handle, sql);
  if (!(context->flags & PLAN_KEY_LIST)) return query_take_key(context, test, sql, query);
  return ranges_from_list(&context->ranges, context->handle, sql, false);
}

static int query_take_tag(QueryContext *context, sqlite3_value *sql, SqlQuery *query) {
  if (context->flags & PLAN_TAG_LIST)
    return ranges_from_list(&context->ranges, context->handle, sql, true);
  query->query.tag = &query->tag;
  query->query.loose_tag = !sqlite3_value_frombind(sql);
  query->matches_nothing |= sql_is_null(sql);
  return convert_read_value(handle_connection(context->handle), sql, &query->tag);
}

static int query_take_now(QueryContext *context, sqlite3_value *sql) {
  context->has_now = true;
  if (context->kind != TTL_SCAN_BACKUP)
    return convert_read_when(context->handle, sql, "now", &context->when);
  TtlRange times;
  TRY(convert_read_backup_times(context->handle, sql, context->when.system_ms, &times));
  context->when.is_named = true;
  context->when.time = times.max;
  return SQLITE_OK;
}

int query_read(QueryContext *context, const char *terms, sqlite3_value **argv, SqlQuery *query) {
  TTL_ASSERT(handle_is_busy(context->handle));
  StoreHandle *handle = context->handle;
  if (context->flags & PLAN_UNREACHED) return query_refuse_missing_now(handle_connection(handle));
  if (handle_has_wall_clock(handle) && !context->has_clock_reading) {
    context->when.system_ms = statement_time_take(handle);
    context->has_clock_reading = true;
  }
  context->has_now = context->when.is_named = false;
  context->when.time = ttl_present(handle_store(handle), context->when.system_ms);
  if (handle_has_wall_clock(handle))
    session_of(handle_connection(handle))->scan_present = context->when.time;

  TtlRange any = {false, INT64_MIN, INT64_MAX};
  context->ttl = any;
  query->matches_nothing = false;
  query->query = (TtlQuery){.kind = context->kind,
                            .by_end = context->flags & PLAN_BY_END,
                            .descending = context->flags & PLAN_DESCENDING,
                            .loose = !(context->flags & PLAN_PLAIN_KEY),
                            .loose_tag = true,
                            .since = any,
                            .end = any};
  for (const char *term = terms; *term; term += 2, argv++) {
    if (term[0] == 'n') TRY(query_take_now(context, *argv));
    if (term[0] == 'k') TRY(query_take_key_term(context, term[1], *argv, query));
    if (term[0] == 'g') TRY(query_take_tag(context, *argv, query));
    if (strchr("sel", term[0])) TRY(query_narrow_range(context, term, *argv, query));
  }
  query->query.when = context->when;
  return SQLITE_OK;
}
