// What history, the function form, the wall clock and a size limit cost.
#include "sections.h"

// Goals as ratios: within 1.5 times, and under 20% more.
#define WITHIN_HALF (1 / 1.5)
#define WITHIN_FIFTH (1 / 1.2)

static const char *const BASELINE = "store without it";

static void overwrite_with_history(Place place, size_t keys) {
  Pair pair = pair_create((Layout){.place = place, .history = "all"}, keys);
  Text where = text_of("%s, %s keys", place_name(place), amount(keys).text);
  Row row = {.peer = PLAIN_WITH_HISTORY, .goal = 3};
  row.score = pair_race(pair, (Drill){.mix.sets = scaled(4000)});
  report(row, "`history=all`: set, autocommit, %s", where.text);
  row.headline = keys == LARGE;
  row.score = pair_race_sets(pair, (Drill){.mix.sets = scaled(8000), .batch = BATCH}, 5);
  report(row, "`history=all`: set, batched, %s", where.text);
  pair_destroy(pair);
}

static Cache *aged_store(Layout layout) {
  Cache *cache = cache_create(OURS, layout);
  cache_fill(cache, scaled(100000));
  cache_age(cache);
  return cache;
}

static void compare_function_with_replace(Cache *store) {
  for (size_t batch = 0; batch <= BATCH; batch += BATCH) {
    Drill replace = {store, .mix.sets = scaled(batch ? 50000 : 10000), .batch = batch};
    Drill function = replace;
    function.route = BY_FUNCTION;
    report((Row){race_drills(function, replace), .peer = "REPLACE", .goal = WITHIN_HALF},
           "`ttl_set`, %s, %s", batch ? "batched" : "autocommit", place_name(store->layout.place));
  }
}

static void compare_with_baseline(Cache *baseline, Layout layout, const char *option) {
  layout.place = baseline->layout.place;
  Pair stores = {aged_store(layout), baseline};
  Row row = {.peer = BASELINE, .goal = WITHIN_FIFTH};
  row.score = pair_race(stores, (Drill){.mix.sets = scaled(50000), .batch = BATCH});
  report(row, "%s: set, batched, %s", option, place_name(layout.place));
  row.score = pair_race(stores, (Drill){.mix.gets = scaled(100000), .route = BY_FUNCTION});
  report(row, "%s: `ttl_get`, %s", option, place_name(layout.place));
  cache_destroy(stores.ours);
}

static void compare_stores(Place place) {
  Cache *baseline = aged_store((Layout){.place = place});
  Text limit = text_of("max_keys=%zu", baseline->model.keys);
  compare_with_baseline(baseline, (Layout){.wall_clock = true}, "`clock=wall`");
  compare_with_baseline(baseline, (Layout){.options = limit.text}, "`max_keys`");
  compare_function_with_replace(baseline);
  cache_destroy(baseline);
}

static void run(void) {
  overwrite_with_history(IN_MEMORY, SMALL);
  overwrite_with_history(IN_MEMORY, LARGE / 5);
  overwrite_with_history(IN_FILE, SMALL);
  overwrite_with_history(IN_FILE, LARGE);
  compare_stores(IN_TEMP);
  compare_stores(IN_FILE);
}

const Section OPTIONS_SECTION = {
    "options",
    "What options cost",
    "`history=all` is the default; its peer keeps replaced rows in a second table, by a trigger.\n"
    "The other rows compare stores of a tenth of the large size. The limited store is exactly\n"
    "full.",
    run,
};
