// How much of the time is SQLite's own, where the store comes nearest to the plain table.
#include "sections.h"

#include "kit/bare.h"

#include <stdlib.h>

static const Dialect BARE_DIALECT = {
    .set[BY_TABLE] = "REPLACE INTO bare(key, now, value, ttl) VALUES (?1, ?2, ?3, ?4)",
    .get[BY_TABLE] = "SELECT value FROM bare WHERE key = ?1 AND now = ?2",
    .count[BY_TABLE] = "SELECT count(*) FROM bare WHERE now = ?2",
};

typedef struct {
  Cache *cache;
  Mix mix;
  size_t batch;
  bool counts; // In place of each get.
} Runner;

static const char *statement_of(const Runner *runner) {
  const Dialect *dialect = runner->cache->dialect;
  return (runner->counts     ? dialect->count
          : runner->mix.sets ? dialect->set
                             : dialect->get)[BY_TABLE];
}

// The bare table has no answers to check, so no side's are. Other sections check these statements.
static double run_statement(void *subject) {
  const Runner *runner = subject;
  Cache *cache = runner->cache;
  sqlite3_stmt *statement = sql_prepare(cache->db, statement_of(runner));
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

static void measure(const char *what, Layout layout, size_t keys, Runner bare) {
  Pair pair = pair_create_aged(layout, keys);
  bare.cache = cache_create(PLAIN, layout);
  cache_fill(bare.cache, SMALL);
  bare_create(bare.cache->db, &layout, keys);
  bare.cache->dialect = &BARE_DIALECT;
  Runner ours = bare, plain = bare;
  ours.cache = pair.ours;
  plain.cache = pair.plain;
  double seconds[3];
  race_many((Contender[]){{run_statement, &ours}, {run_statement, &bare}, {run_statement, &plain}},
            3, settings.form.rounds, seconds);
  pair_destroy(pair);
  cache_destroy(bare.cache);

  Text label = text_of("%s, %s, %s keys", what, place_name(layout.place), amount(keys).text);
  report((Row){{seconds[0], seconds[1]}, .peer = "bare table"}, "%s", label.text);
  report((Row){{seconds[1], seconds[2]}, .peer = layout.history ? PLAIN_WITH_HISTORY : NULL},
         "the same on the bare table");
}

static void run(void) {
  Layout file = {.place = IN_FILE}, temp = {.place = IN_TEMP};
  Runner single = {.mix.sets = scaled(10000)};
  Runner get = {.mix.gets = scaled(100000)};
  measure("set, batched", file, SMALL, (Runner){.mix.sets = scaled(50000), .batch = BATCH});
  measure("set, autocommit", file, SMALL, single);
  measure("`history=all`: set, autocommit", (Layout){.place = IN_MEMORY, .history = "all"}, SMALL,
          single);
  measure("`SELECT ... WHERE key = ?`", temp, SMALL, get);
  measure("`SELECT ... WHERE key = ?`", file, LARGE, get);
  measure("`count(*) WHERE now = ?`", file, SMALL,
          (Runner){.counts = true, .mix.gets = scaled(400)});
}

const Section FLOOR_SECTION = {
    "floor",
    "SQLite's own floor",
    "The bare table is a virtual table that does no work: a set appends the key and value to a\n"
    "queue, which is emptied every 1,000 rows unless history is kept, a look-up gives a constant,\n"
    "and a count steps a counter. Each second row has it in the store's place, and so shows a\n"
    "ratio that no virtual table which writes each set at once can expect to pass.",
    run,
};
