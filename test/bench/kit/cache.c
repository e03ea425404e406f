#include "cache.h"

#include "data.h"

#include <stdlib.h>
#include <unistd.h>

// WITHOUT ROWID keeps whole rows in the inner pages too, so a rowid table beats it on long values.
enum { LONG_VALUE_BYTES = 900 };

enum { FILL_TRANSACTION_BYTES = 4000000, KEYS_A_TAG = 16 };

#define PLAIN_GET "SELECT value FROM cache WHERE key = ?1 AND expires > ?2"
#define PLAIN_UPSERT " ON CONFLICT DO UPDATE SET value = excluded.value, expires = excluded.expires"

static const char PLAIN_HISTORY[] =
    "CREATE TABLE past(key, since, until, value, PRIMARY KEY(key, since)) WITHOUT ROWID;"
    "CREATE TRIGGER keep AFTER UPDATE ON cache BEGIN"
    "  INSERT INTO past VALUES (old.key, old.since, min(old.expires, new.since), old.value);"
    "END";

static Dialect store_dialect(const Layout *layout) {
  if (layout->wall_clock)
    return (Dialect){"REPLACE INTO cache(key, value, ttl) VALUES (?1, ?3, ?4)",
                     "SELECT ttl_get(?1, 'now', 'cache')",
                     "SELECT value FROM cache WHERE key = ?1"};
  return (Dialect){
      layout->tags ? "REPLACE INTO cache(key, now, value, ttl, tag) VALUES (?1, ?2, ?3, ?4, ?5)"
                   : "REPLACE INTO cache(key, now, value, ttl) VALUES (?1, ?2, ?3, ?4)",
      "SELECT ttl_get(?1, ?2, 'cache')", "SELECT value FROM cache WHERE key = ?1 AND now = ?2"};
}

static bool has_rowid(const Layout *layout) {
  return layout->value_bytes > LONG_VALUE_BYTES;
}

// REPLACE is the quicker overwrite in a WITHOUT ROWID table, and UPSERT in a rowid table.
static Dialect plain_dialect(const Layout *layout) {
  Dialect dialect = {"REPLACE INTO cache VALUES (?1, ?2 + ?4, ?3)", PLAIN_GET, PLAIN_GET};
  if (has_rowid(layout)) dialect.set = "INSERT INTO cache VALUES (?1, ?2 + ?4, ?3)" PLAIN_UPSERT;
  if (layout->history)
    dialect.set = "INSERT INTO cache VALUES (?1, ?2 + ?4, ?2, ?3)" PLAIN_UPSERT ", since = ?2";
  return dialect;
}

sqlite3 *cache_connect(const Cache *cache) {
  const Layout *layout = &cache->layout;
  sqlite3 *db = sql_open(cache->path.text, cache->is_store);
  sql_exec(db, "PRAGMA synchronous = NORMAL");
  if (!layout->default_pragmas)
    sql_exec(db, "PRAGMA cache_size = -262144; PRAGMA mmap_size = 2147418112;"
                 "PRAGMA temp_store = MEMORY");
  if (cache->is_store && layout->cache_size)
    sql_exec(db, "SELECT ttl_cache_size(%Q)", layout->cache_size);
  return db;
}

void cache_disconnect(Cache *cache) {
  sql_close(cache->db);
  cache->db = NULL;
}

void cache_bind(const Cache *cache, sqlite3_stmt *statement, const Request *request) {
  int parameters = sqlite3_bind_parameter_count(statement);
  size_t bytes = cache->layout.value_bytes;
  if (parameters >= 1)
    sqlite3_bind_text(statement, 1, key_text(request->key), KEY_BYTES, SQLITE_STATIC);
  if (parameters >= 2) sqlite3_bind_int64(statement, 2, request->now);
  if (parameters >= 4) {
    sqlite3_bind_blob64(statement, 3, value_of(request_word(request), bytes), bytes, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 4, model_ttl(&cache->model, request));
  }
  if (parameters >= 5) sqlite3_bind_int64(statement, 5, request->key / KEYS_A_TAG);
}

uint64_t cache_call(const Cache *cache, sqlite3_stmt *statement, const Request *request) {
  cache_bind(cache, statement, request);
  uint64_t word = 0;
  if (sql_step(statement) && sqlite3_column_type(statement, 0) != SQLITE_NULL) {
    const void *value = sqlite3_column_blob(statement, 0);
    word = value_word(value, (size_t)sqlite3_column_bytes(statement, 0), cache->layout.value_bytes);
  }
  sql_reset(statement);
  return word;
}

static void fill(const Cache *cache, Plan plan) {
  size_t batch = FILL_TRANSACTION_BYTES / (KEY_BYTES + cache->layout.value_bytes);
  sqlite3_stmt *set = sql_prepare(cache->db, cache->dialect.set);
  sql_exec(cache->db, "BEGIN");
  for (size_t i = 0; i < plan.count; i++) {
    cache_call(cache, set, &plan.requests[i]);
    if (i % batch == batch - 1) sql_exec(cache->db, "COMMIT; BEGIN");
  }
  sql_exec(cache->db, "COMMIT");
  sqlite3_finalize(set);
}

static void build_store(const Cache *cache, Plan plan) {
  const Layout *layout = &cache->layout;
  sql_exec(cache->db,
           "CREATE VIRTUAL TABLE %s.cache USING ttlstore(clock=%s, history=%s, max_keys=%s)",
           layout->temp ? "temp" : "main", layout->wall_clock ? "wall" : "manual",
           layout->history ? "all" : "none",
           layout->max_keys ? text_of("%zu", layout->max_keys).text : "none");
  fill(cache, plan);
}

static int by_key_and_time(const void *left, const void *right) {
  const Request *a = left, *b = right;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return (a->now > b->now) - (a->now < b->now);
}

// Sorting the rows and indexing them afterwards is quick, and leaves the table unfragmented.
static void build_table(const Cache *cache, Plan plan) {
  const Layout *layout = &cache->layout;
  sql_exec(cache->db, "CREATE TABLE cache(key PRIMARY KEY, expires, %s value) %s; %s",
           layout->history ? "since," : "", has_rowid(layout) ? "" : "WITHOUT ROWID",
           layout->history ? PLAIN_HISTORY : "");
  qsort(plan.requests, plan.count, sizeof(Request), by_key_and_time);
  fill(cache, plan);
  sql_exec(cache->db, PLAIN_INDEX);
}

static void build(Cache *cache, Plan plan) {
  cache->db = cache_connect(cache);
  sql_exec(cache->db, "PRAGMA journal_mode = WAL");
  (cache->is_store ? build_store : build_table)(cache, plan);
}

static Text original_path(const Cache *cache) {
  const Layout *layout = &cache->layout;
  return text_of("%s/%s-%zu-%zu-%zu-%u-%d%d%d-%zu.db", settings.scratch,
                 cache->is_store ? "store" : "table", layout->keys, layout->overwrites,
                 layout->value_bytes, layout->ttl, layout->history, layout->wall_clock,
                 layout->tags, layout->max_keys);
}

// The original gets its name only when it is whole, since a later run may reuse it.
static void copy_original(Cache *cache, Plan plan) {
  Text original = original_path(cache);
  if (access(original.text, F_OK) != 0) {
    Cache builder = *cache;
    builder.layout.default_pragmas = false;
    sql_remove(builder.path.text);
    build(&builder, plan);
    cache_disconnect(&builder);
    if (rename(builder.path.text, original.text) != 0) fail("cannot create %s", original.text);
  }
  sql_copy(original.text, cache->path.text);
  cache->db = cache_connect(cache);
  sql_exec(cache->db, "PRAGMA journal_mode = WAL; SELECT count(*) FROM sqlite_schema");
}

Cache cache_create(bool is_store, Layout layout) {
  static int copies;
  if (!layout.overwrites) layout.overwrites = layout.keys / 2;
  if (!layout.value_bytes) layout.value_bytes = VALUE_BYTES;
  if (!layout.ttl) layout.ttl = LONG_TTL;
  Cache cache = {is_store, layout, (is_store ? store_dialect : plain_dialect)(&layout),
                 .model.ttl = layout.ttl,
                 .path = layout.temp ? text_of(":memory:")
                                     : text_of("%s/copy-%d.db", settings.scratch, ++copies)};
  Plan plan = model_plan_fill(&cache.model, layout.keys, layout.overwrites);
  (layout.temp ? build : copy_original)(&cache, plan);
  free(plan.requests);
  return cache;
}

void cache_destroy(Cache *cache) {
  cache_disconnect(cache);
  if (!cache->layout.temp) sql_remove(cache->path.text);
  free(cache->model.versions);
}

Pair pair_create(Layout layout) {
  return (Pair){{cache_create(true, layout), cache_create(false, layout)}};
}

void pair_destroy(Pair *pair) {
  for (Side side = 0; side < SIDES; side++) cache_destroy(&pair->side[side]);
}

double cache_file_bytes(const Cache *cache) {
  return (double)sql_integer(
      cache->db, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
}
