// Sets and gets on a connection that stays open.
#include "kit/data.h"
#include "kit/drill.h"
#include "kit/query.h"
#include "kit/report.h"
#include "sections.h"

enum { HEAP_LIMIT_BYTES = 64 << 20 };

// The values of one column of `values` take this much in all, and those of one transaction this
// much.
enum { VALUES_BYTES = 100000000, BATCH_BYTES = 2000000 };

#define BATCHED_SET "set, 1,000 a transaction"
#define SINGLE_SET "set, autocommit"
#define GET "`ttl_get`"
#define SELECT "`SELECT ... WHERE key = ?`"

static void race_drill(Pair *pair, const char *name, Drill drill) {
  if (row(name)) report(drill_race(pair, drill).mean, SECONDS);
}

static void race_queries(Pair *pair) {
  if (row("a range of 16 keys"))
    report(query_race(pair, (Query){{"SELECT key, value FROM cache"
                                     " WHERE key >= ?1 AND now = ?2 ORDER BY key LIMIT 16",
                                     "SELECT key, value FROM cache"
                                     " WHERE key >= ?1 AND +expires > ?2 ORDER BY key LIMIT 16"},
                                    .calls = 15000}),
           SECONDS);
  if (row("`ttl_count`, again and again"))
    report(query_race(pair, (Query){LIVE_COUNT, .calls = 15, .repeats = 2000}), SECONDS);
}

static void race_commits(Pair *pair, const char *name, const char *slowest, Drill drill) {
  if (!row(name)) return;
  Timing timing = drill_race(pair, drill);
  report(timing.mean, SECONDS);
  report_also(slowest, timing.slowest, SECONDS);
}

// The store makes enough sets of each kind to go once through its cycle of merges, as their cost
// varies along it.
static void race_sets(Pair *pair) {
  size_t sets = pair->side[OURS].layout.keys > SMALL ? 650000 : 100000;
  race_commits(pair, BATCHED_SET, "the slowest such transaction",
               (Drill){ALL_SETS, .requests = {sets, 30000}, .batch = BATCH});
  race_commits(pair, SINGLE_SET, "the slowest such set",
               (Drill){ALL_SETS, .requests = {sets, 30000}});
  if (row("the file afterwards"))
    report((Score){{cache_file_bytes(&pair->side[OURS]), cache_file_bytes(&pair->side[PEER])}},
           BYTES);
}

// The queries come before the sets, while both sides still hold the same values.
static void measure_file(Layout layout, const char *memory, int64_t heap_limit) {
  if (!column(text_of("%s keys%s", amount(layout.keys).text, memory))) return;
  Pair pair = pair_create(layout);
  sqlite3_hard_heap_limit64(heap_limit);
  drill_warm(&pair);
  race_drill(&pair, GET ", uniform keys", (Drill){.requests = {300000, 100000}});
  race_drill(&pair, GET ", Zipf keys",
             (Drill){.mix.spread = ZIPF, .requests = {500000, 100000}, .warms_up = true});
  race_drill(&pair, SELECT, (Drill){.requests = {100000, 100000}, .through_table = true});
  race_queries(&pair);
  if (!heap_limit) race_sets(&pair);
  // Lifting the hard limit would leave the soft one that came with it.
  sqlite3_hard_heap_limit64(0);
  sqlite3_soft_heap_limit64(0);
  pair_destroy(&pair);
}

void section_file(void) {
  measure_file((Layout){.keys = SMALL}, "", 0);
  measure_file((Layout){LARGE, .cache_size = "256MB"}, ", 256 MB cache", 0);
  measure_file((Layout){.keys = LARGE}, ", default cache", 0);
  measure_file((Layout){LARGE, .default_pragmas = true}, ", 64 MB heap", HEAP_LIMIT_BYTES);
}

void section_huge(void) {
  measure_file((Layout){.keys = 10 * LARGE}, ", default cache", 0);
}

static void measure_values(size_t bytes) {
  if (!column(figure((double)bytes, BYTES))) return;
  size_t keys = VALUES_BYTES / bytes < 100000 ? VALUES_BYTES / bytes : 100000;
  size_t batch = BATCH_BYTES / bytes < BATCH ? BATCH_BYTES / bytes : BATCH;
  Pair pair = pair_create((Layout){scaled(keys), .value_bytes = bytes});
  drill_warm(&pair);
  size_t gets = 5000 + keys;
  race_drill(&pair, GET, (Drill){.requests = {gets, gets}});
  race_drill(&pair, "set, batched",
             (Drill){ALL_SETS, .requests = {2 * keys, keys / 2}, .batch = scaled(batch)});
  sql_exec(pair.side[OURS].db, "SELECT ttl_cache_size('256MB')");
  drill_warm(&pair);
  race_drill(&pair, GET ", 256 MB cache", (Drill){.requests = {gets, gets}});
  pair_destroy(&pair);
}

void section_values(void) {
  measure_values(256);
  measure_values(4000);
  measure_values(20000);
  measure_values(MAX_VALUE_BYTES);
}

static void measure_option(const char *name, Layout layout) {
  if (!column(text_of("%s", name))) return;
  Pair pair = {{cache_create(true, layout), cache_create(true, (Layout){.keys = layout.keys})}};
  drill_warm(&pair);
  race_drill(&pair, GET, (Drill){.requests = {300000, 300000}});
  race_drill(&pair, BATCHED_SET, (Drill){ALL_SETS, .requests = {150000, 150000}, .batch = BATCH});
  pair_destroy(&pair);
}

void section_options(void) {
  size_t keys = LARGE / 10;
  measure_option("a size limit", (Layout){keys, .max_keys = keys});
  measure_option("tags", (Layout){keys, .tags = true});
  measure_option("the wall clock", (Layout){keys, .wall_clock = true});
}

static void measure_temp(size_t keys) {
  if (!column(text_of("%s keys", amount(keys).text))) return;
  Pair pair;
  Score bytes_a_key;
  for (Side side = 0; side < SIDES; side++) {
    int64_t before = sqlite3_memory_used();
    pair.side[side] = cache_create(side == OURS, (Layout){keys, .temp = true});
    bytes_a_key.side[side] = (double)(sqlite3_memory_used() - before) / (double)keys;
  }
  race_drill(&pair, GET, (Drill){.requests = {500000, 200000}});
  race_drill(&pair, SELECT, (Drill){.requests = {300000, 200000}, .through_table = true});
  race_drill(&pair, BATCHED_SET, (Drill){ALL_SETS, .requests = {500000, 50000}, .batch = BATCH});
  race_drill(&pair, SINGLE_SET, (Drill){ALL_SETS, .requests = {300000, 50000}});
  if (row("memory for each key")) report(bytes_a_key, BYTES);
  pair_destroy(&pair);
}

void section_temp(void) {
  measure_temp(SMALL);
  measure_temp(LARGE);
}
