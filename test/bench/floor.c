// How much of the time is SQLite's own, where the store comes nearest to the plain table.
#include "sections.h"

#include "kit/bare.h"

#include <stdlib.h>

#define BARE_SET "REPLACE INTO bare(key, now, value, ttl) VALUES (?1, ?2, ?3, ?4)"
#define BARE_GET "SELECT value FROM bare WHERE key = ?1 AND now = ?2"
#define BARE_COUNT "SELECT count(*) FROM bare WHERE now = ?2"

typedef struct {
  Cache *cache;
  const char *sql;
  Mix mix;
  size_t batch;
} Runner;

// The bare table has no answers to check, so no side's are. Other sections check these statements.
static double run_statement(void *subject) {
  const Runner *runner = subject;
  Cache *cache = runner->cache;
  sqlite3_stmt *statement = sql_prepare(cache->db, runner->sql);
  Plan plan = model_plan(&cache->model, runner->mix);
  double start = seconds_now();
  for (size_t i = 0; i < plan.count; i++) {
    if (runner->batch && i % runner->batch == 0) cache_call(cache, cache->begin, plan.requests);
    cache_call(cache, statement, &plan.requests[i]);
    if (runner->batch && ((i + 1) % runner->batch == 0 || i + 1 == plan.count))
      cache_call(cache, cache->commit, plan.requests);
  }
  double seconds = seconds_now() - start;
  sqlite3_finalize(statement);
  free(plan.requests);
  return seconds / (double)plan.count;
}

static const char *statement_like(const Cache *cache, const char *bare_sql, Mix mix) {
  if (mix.sets) return cache->dialect->set[BY_TABLE];
  return sqlite3_strlike("%count%", bare_sql, 0) ? cache->dialect->get[BY_TABLE]
                                                 : cache->dialect->count[BY_TABLE];
}

static void measure(const char *what, Layout layout, Runner bare) {
  Pair pair = pair_create_aged(layout, SMALL);
  bare.cache = cache_create(PLAIN, layout);
  cache_fill(bare.cache, SMALL);
  bare_create(bare.cache->db, &layout, SMALL);
  Runner ours = {pair.ours, statement_like(pair.ours, bare.sql, bare.mix), bare.mix, bare.batch};
  Runner plain = {pair.plain, statement_like(pair.plain, bare.sql, bare.mix), bare.mix, bare.batch};
  double seconds[3];
  race_many((Contender[]){{run_statement, &ours}, {run_statement, &bare}, {run_statement, &plain}},
            3, settings.form.rounds, seconds);
  pair_destroy(pair);
  cache_destroy(bare.cache);

  Text label = text_of("%s, %s", what, place_name(layout.place));
  report((Row){{seconds[0], seconds[1]}, .peer = "bare table"}, "%s", label.text);
  report((Row){{seconds[1], seconds[2]}, .peer = layout.history ? PLAIN_WITH_HISTORY : NULL},
         "the same on the bare table");
}

static void run(void) {
  Layout file = {.place = IN_FILE}, temp = {.place = IN_TEMP};
  Runner single = {.sql = BARE_SET, .mix.sets = scaled(10000)};
  Runner get = {.sql = BARE_GET, .mix.gets = scaled(100000)};
  measure("set, batched", file,
          (Runner){.sql = BARE_SET, .mix.sets = scaled(50000), .batch = BATCH});
  measure("set, autocommit", file, single);
  measure("`history=all`: set, autocommit", (Layout){.place = IN_MEMORY, .history = "all"}, single);
  measure("`SELECT ... WHERE key = ?`", temp, get);
  measure("`SELECT ... WHERE key = ?`", file, get);
  measure("`count(*) WHERE now = ?`", file, (Runner){.sql = BARE_COUNT, .mix.gets = scaled(400)});
}

const Section FLOOR_SECTION = {
    "floor",
    "SQLite's own floor",
    "With 10k keys. The bare table is a virtual table that does no work: a set appends the key "
    "and\n"
    "value to a queue, which is emptied every 1,000 rows unless history is kept, a look-up gives "
    "a\n"
    "constant, and a count steps a counter. Each second row has it in the store's place, and so\n"
    "shows the best ratio open to a table that writes each set at once.",
    run,
};
