#include "cache.h"

#include "data.h"
#include "run.h"

#include <stdio.h>
#include <stdlib.h>

// WITHOUT ROWID keeps whole rows in the inner pages too, so a rowid table beats it on long rows.
enum { LONG_ROW_BYTES = 900 };

const char *place_name(Place place) {
  return place == IN_FILE ? "file" : place == IN_MEMORY ? ":memory:" : "temp";
}

static void create_store(const Cache *cache) {
  const Layout *layout = &cache->layout;
  sql_exec(cache->db, "CREATE VIRTUAL TABLE %s.cache USING ttlstore(clock=%s, history=%s%s%s)",
           layout->place == IN_TEMP ? "temp" : "main", layout->wall_clock ? "wall" : "manual",
           layout->history ? layout->history : "none", layout->options ? ", " : "",
           layout->options ? layout->options : "");
}

static bool has_rowid(const Layout *layout) {
  return layout->integer_keys || layout->bulky_keys ||
         layout->key_bytes + layout->value_bytes > LONG_ROW_BYTES;
}

static const Dialect *dialect_for(Side side, const Layout *layout) {
  if (side == OURS) return &TTLSTORE_DIALECT;
  if (layout->history) return &PLAIN_HISTORY_DIALECT;
  return has_rowid(layout) ? &PLAIN_ROWID_DIALECT : &PLAIN_DIALECT;
}

static void create_table(const Cache *cache) {
  const Layout *layout = &cache->layout;
  sql_exec(cache->db, "CREATE TABLE cache(key %s PRIMARY KEY, expires, %s value) %s;" PLAIN_INDEX,
           layout->integer_keys ? "INTEGER" : "", layout->history ? "since," : "",
           has_rowid(layout) ? "" : "WITHOUT ROWID");
  if (layout->history) sql_exec(cache->db, PLAIN_HISTORY);
}

static void open_tuned(Cache *cache) {
  cache->db = sql_open(cache->path, cache->side == OURS);
  sql_exec(cache->db, SQL_TUNING);
}

static void prepare_statements(Cache *cache) {
  for (Route route = 0; route < ROUTES; route++) {
    cache->set[route] = sql_prepare(cache->db, cache->dialect->set[route]);
    cache->get[route] = sql_prepare(cache->db, cache->dialect->get[route]);
  }
  cache->begin = sql_prepare(cache->db, "BEGIN IMMEDIATE");
  cache->commit = sql_prepare(cache->db, "COMMIT");
}

Cache *cache_create(Side side, Layout layout) {
  static int files;
  if (!layout.key_bytes) layout.key_bytes = KEY_BYTES;
  if (!layout.value_bytes) layout.value_bytes = VALUE_BYTES;
  if (!layout.ttl) layout.ttl = LONG_TTL;

  Cache *cache = resize(NULL, sizeof *cache);
  *cache = (Cache){.side = side, .layout = layout, .model.ttl = layout.ttl, .path = ":memory:"};
  cache->dialect = dialect_for(side, &layout);
  if (layout.place == IN_FILE) {
    snprintf(cache->path, sizeof cache->path, "cache%d.db", ++files);
    sql_remove(cache->path);
  }
  open_tuned(cache);
  (side == OURS ? create_store : create_table)(cache);
  prepare_statements(cache);
  return cache;
}

void cache_destroy(Cache *cache) {
  if (cache->db) cache_disconnect(cache);
  if (cache->layout.place == IN_FILE) sql_remove(cache->path);
  model_destroy(&cache->model);
  free(cache);
}

void cache_disconnect(Cache *cache) {
  for (Route route = 0; route < ROUTES; route++) {
    sqlite3_finalize(cache->set[route]);
    sqlite3_finalize(cache->get[route]);
  }
  sqlite3_finalize(cache->begin);
  sqlite3_finalize(cache->commit);
  sql_close(cache->db);
  cache->db = NULL;
}

void cache_connect(Cache *cache) {
  open_tuned(cache);
  prepare_statements(cache);
}

sqlite3 *cache_visit(const Cache *cache) {
  return sql_open(cache->path, cache->side == OURS);
}

static size_t value_bytes(const Layout *layout, const Request *request) {
  return request->key < layout->bulky_keys ? BULKY_BYTES : layout->value_bytes;
}

void cache_bind(const Cache *cache, sqlite3_stmt *statement, const Request *request) {
  static char key[MAX_KEY_BYTES];
  const Layout *layout = &cache->layout;
  int parameters = sqlite3_bind_parameter_count(statement);

  if (parameters < 1) return;
  if (layout->integer_keys) {
    sqlite3_bind_int64(statement, 1, request->key);
  } else {
    key_write(key, layout->key_bytes, request->key);
    sqlite3_bind_text(statement, 1, key, (int)layout->key_bytes, SQLITE_STATIC);
  }

  if (parameters < 2) return;
  if (layout->wall_clock && cache->side == OURS)
    sqlite3_bind_text(statement, 2, "now", -1, SQLITE_STATIC);
  else
    sqlite3_bind_int64(statement, 2, request->now);

  if (parameters < 3) return;
  size_t bytes = value_bytes(layout, request);
  if (layout->integer_values)
    sqlite3_bind_int64(statement, 3, (int64_t)(request->word % INT32_MAX));
  else
    sqlite3_bind_blob(statement, 3, value_of(request->word, bytes), (int)bytes, SQLITE_STATIC);

  if (parameters >= 4) sqlite3_bind_int64(statement, 4, request->ttl);
}

static uint64_t read_word(const Cache *cache, sqlite3_stmt *statement, const Request *request) {
  sqlite3_value *result = sqlite3_column_value(statement, 0);
  if (sqlite3_value_type(result) != SQLITE_BLOB) return (uint64_t)sqlite3_value_int64(result);
  const void *value = sqlite3_value_blob(result);
  return value_word(value, (size_t)sqlite3_value_bytes(result),
                    value_bytes(&cache->layout, request));
}

uint64_t cache_call(const Cache *cache, sqlite3_stmt *statement, const Request *request) {
  cache_bind(cache, statement, request);
  uint64_t word = sql_step(statement) ? read_word(cache, statement, request) : 0;
  sql_reset(statement);
  return word;
}

void cache_check_count(const Cache *cache, size_t expected) {
  sqlite3_stmt *count = sql_prepare(cache->db, cache->dialect->count[BY_FUNCTION]);
  size_t live = (size_t)cache_call(cache, count, &(Request){.now = cache->model.now});
  if (live != expected) fail("wrong answer: %zu keys are live, not %zu", live, expected);
  sqlite3_finalize(count);
}

double cache_file_bytes(const Cache *cache) {
  return (double)(sql_integer(cache->db, "PRAGMA page_count") *
                  sql_integer(cache->db, "PRAGMA page_size"));
}
