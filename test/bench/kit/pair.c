#include "pair.h"

#include "report.h"

enum { SETS_A_PLAN = 1000000, FILL_BATCH_BYTES = 4000000 };

static Pair shared;

static void set_many(Cache *cache, size_t sets, bool new_keys) {
  const Layout *layout = &cache->layout;
  size_t batch = FILL_BATCH_BYTES / (layout->bulky_keys ? BULKY_BYTES : layout->value_bytes + 100);
  while (sets) {
    Mix mix = {.sets = sets < SETS_A_PLAN ? sets : SETS_A_PLAN, .new_keys = new_keys};
    drill_run((Drill){.cache = cache, .mix = mix, .batch = batch});
    sets -= mix.sets;
  }
}

void cache_fill(Cache *cache, size_t keys) {
  progress("filling %s with %s keys", cache->side == OURS ? "a store" : "a plain table",
           amount(keys).text);
  if (cache->side == PLAIN) sql_exec(cache->db, "DROP INDEX cache_expires");
  set_many(cache, keys, true);
  if (cache->side == PLAIN) sql_exec(cache->db, PLAIN_INDEX);
  sql_exec(cache->db, "PRAGMA wal_checkpoint(TRUNCATE)");
}

void cache_age(Cache *cache) {
  progress("overwriting %s keys", amount(cache->model.keys).text);
  set_many(cache, cache->model.keys, false);
}

double cache_bytes_a_key(Side side) {
  int64_t before = sqlite3_memory_used();
  Cache *cache = cache_create(side, (Layout){.place = IN_TEMP});
  cache_fill(cache, LARGE);
  if (side == OURS) cache_age(cache);
  int64_t bytes = sqlite3_memory_used() - before;
  cache_destroy(cache);
  return (double)bytes / (double)LARGE;
}

Pair pair_create(Layout layout, size_t keys) {
  Pair pair = {cache_create(OURS, layout), cache_create(PLAIN, layout)};
  cache_fill(pair.ours, keys);
  cache_fill(pair.plain, keys);
  return pair;
}

Pair pair_create_aged(Layout layout, size_t keys) {
  Pair pair = pair_create(layout, keys);
  cache_age(pair.ours);
  return pair;
}

void pair_destroy(Pair pair) {
  cache_destroy(pair.ours);
  cache_destroy(pair.plain);
}

Pair shared_pair(void) {
  if (!shared.ours) shared = pair_create_aged((Layout){.place = IN_FILE}, LARGE);
  return shared;
}

void shared_pair_destroy(void) {
  if (shared.ours) pair_destroy(shared);
  shared = (Pair){0};
}

static Drill on(Cache *cache, Drill drill) {
  drill.cache = cache;
  return drill;
}

void pair_run(Pair pair, Drill drill) {
  drill_run(on(pair.ours, drill));
  drill_run(on(pair.plain, drill));
}

Score pair_race(Pair pair, Drill drill) {
  return race_drills(on(pair.ours, drill), on(pair.plain, drill));
}

Score pair_race_sets(Pair pair, Drill drill, size_t multiple) {
  // Only whole batches, or the side with fewer sets would pay for more commits in proportion.
  drill.mix.sets = (drill.mix.sets + drill.batch - 1) / drill.batch * drill.batch;
  Drill ours = on(pair.ours, drill);
  ours.mix.sets *= multiple;
  return race_drills(ours, on(pair.plain, drill));
}

void pair_report_visits(Pair pair, Mix mix, double goal, const char *subject) {
  Drill gets = {.mix = mix, .route = BY_FUNCTION, .visit = true},
        sets = {.mix = mix, .visit = true};
  gets.mix.gets = sets.mix.sets = scaled(200);
  gets.mix.new_keys = false;
  Row row = {pair_race(pair, gets), .goal = goal, .headline = pair.ours == shared.ours};
  if (pair.plain->layout.history) row.peer = PLAIN_WITH_HISTORY;
  report(row, "open, get, close: %s", subject);
  row.score = pair_race(pair, sets);
  report(row, "open, set, close: %s", subject);
}
