#include "sql/query.h"

#include "host/error.h"
#include "sql/convert.h"
#include "sql/plan.h"
#include "sql/quantity.h"

int fail_for_missing_now(Connection *connection) {
  return fail(
      connection, SQLITE_ERROR,
      "this query uses now, but no single value of it can reach the store; write now = <time>, "
      "in ON for an outer join, or use ttl_history for a range of times");
}

/* Reads milliseconds. Unlike a ttl that is written, a bound may be zero, negative or too large. */
static int read_ttl_bound(Link *link, sqlite3_value *sql, const TtlValue *value, int64_t *bound,
                          int *side) {
  if (value->type != TTL_INTEGER && value->type != TTL_REAL)
    return quantity_span(value, true, bound) ? SQLITE_OK : read_duration(link, sql, "ttl", bound);
  if (!quantity_scale(value, 1000, true, bound))
    *side = (value->type == TTL_REAL ? value->real < 0 : value->integer < 0) ? -1 : 1;
  return SQLITE_OK;
}

/* Finds the times nearest to a value, `below` <= value <= `above`, which a real may fall between.
 * For one beyond all times, `*side` is -1 or 1. */
static int read_bound(Cursor *cursor, sqlite3_value *sql, const char *what, int64_t *below,
                      int64_t *above, int *side) {
  TtlValue value;
  TRY(read_value(cursor->link->connection, sql, &value));
  ttl_read_number(&value, &value);
  if (link_has_wall_clock(cursor->link) && !strcmp(what, "ttl")) {
    TRY(read_ttl_bound(cursor->link, sql, &value, below, side));
    *above = *below;
  } else if (value.type != TTL_REAL || link_has_wall_clock(cursor->link)) {
    TRY(read_time(cursor->link, sql, what, &cursor->sample_ms, below));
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

static int narrow_range(Cursor *cursor, const char *term, sqlite3_value *sql, Query *query) {
  TtlRange *range = term[0] == 'l'   ? &cursor->ttl
                    : term[0] == 's' ? &query->query.since
                                     : &query->query.end;
  const char *what = term[0] == 's' ? "since" : query->query.history ? "until" : "expires";
  bool sets_min = strchr("=>}", term[1]), sets_max = strchr("=<{", term[1]);
  int64_t below = 0, above = 0;
  int side = 0;
  range->applies = true;
  if (!is_null(sql))
    TRY(read_bound(cursor, sql, term[0] == 'l' ? "ttl" : what, &below, &above, &side));
  if (is_null(sql) || side) {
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

static int take_key(Cursor *cursor, char test, sqlite3_value *sql, Query *query) {
  TtlValue *key = test == '=' ? &query->key : test == '>' ? &query->low : &query->high;
  *(test == '=' ? &query->query.key : test == '>' ? &query->query.low : &query->query.high) = key;
  TRY(read_value(cursor->link->connection, sql, key));
  query->matches_nothing |= key->type == TTL_NULL;
  /* Like a literal, a parameter has no affinity. */
  if (test != '>' && sqlite3_value_frombind(sql)) query->query.loose = false;
  /* read_value() skips a blob too large to store, but as a bound it still has a place. */
  if (test != '=' && key->type == TTL_BLOB && key->size && !key->bytes) {
    key->bytes = sqlite3_value_blob(sql);
    if (!key->bytes) return fail_for_memory(cursor->link->connection);
  }
  return SQLITE_OK;
}

static int take_key_term(Cursor *cursor, char test, sqlite3_value *sql, Query *query) {
  if (test == '*')
    return query->query.by_end ? SQLITE_OK : parts_from_pattern(&cursor->parts, cursor->link, sql);
  if (!(cursor->flags & PLAN_KEY_LIST)) return take_key(cursor, test, sql, query);
  return parts_from_list(&cursor->parts, cursor->link, sql);
}

static int take_now(Cursor *cursor, sqlite3_value *sql) {
  TtlValue value;
  TRY(read_value(cursor->link->connection, sql, &value));
  cursor->has_now = true;
  cursor->now_is_present = text_is(&value, "now");
  return read_time(cursor->link, sql, "now", &cursor->sample_ms, &cursor->time);
}

int query_read(Cursor *cursor, const char *terms, sqlite3_value **argv, Query *query) {
  Link *link = cursor->link;
  if (cursor->flags & PLAN_UNREACHED) return fail_for_missing_now(link->connection);
  if (link_has_wall_clock(link) && !cursor->has_sample) {
    cursor->sample_ms = sample_take(&link->sample, link->connection);
    cursor->has_sample = true;
  }
  cursor->has_now = cursor->now_is_present = false;
  cursor->time = ttl_present(link->store, cursor->sample_ms);
  if (link_has_wall_clock(link)) link->connection->scan_present = cursor->time;

  TtlRange any = {false, INT64_MIN, INT64_MAX};
  cursor->ttl = any;
  query->matches_nothing = false;
  query->query = (TtlQuery){.history = !((Table *)cursor->base.pVtab)->link,
                            .by_end = cursor->flags & PLAN_BY_END,
                            .descending = cursor->flags & PLAN_DESCENDING,
                            .loose = !(cursor->flags & PLAN_PLAIN_KEY),
                            .since = any,
                            .end = any};
  for (const char *term = terms; *term; term += 2, argv++) {
    if (term[0] == 'n') TRY(take_now(cursor, *argv));
    if (term[0] == 'k') TRY(take_key_term(cursor, term[1], *argv, query));
    if (strchr("sel", term[0])) TRY(narrow_range(cursor, term, *argv, query));
  }
  query->query.time = cursor->time;
  return SQLITE_OK;
}
