// Ten times the large size.
#include "sections.h"

static void measure(Place place) {
  size_t keys = 10 * LARGE;
  Pair pair = pair_create((Layout){.place = place}, keys);
  Text where = text_of("%s, %s keys", place_name(place), amount(keys).text);
  Drill sets = {.mix.sets = scaled(8000), .batch = BATCH};
  Drill gets = {.mix.gets = scaled(100000), .route = BY_FUNCTION};
  report((Row){.score = pair_race_sets(pair, sets, 20)}, "set, batched, %s", where.text);
  sets.batch = 0;
  report((Row){.score = pair_race(pair, sets)}, "set, autocommit, %s", where.text);
  report((Row){.score = pair_race(pair, gets)}, "`ttl_get`, %s", where.text);
  if (place == IN_FILE) {
    pair_report_visits(pair, (Mix){0}, 0.05, text_of("%s keys", amount(keys).text).text);
    report((Row){{cache_file_bytes(pair.ours), cache_file_bytes(pair.plain)}, .unit = BYTES},
           "file size, %s keys", amount(keys).text);
  }
  pair_destroy(pair);
}

static void run(void) {
  measure(IN_TEMP);
  measure(IN_FILE);
}

const Section HUGE_SECTION = {
    "huge",
    "Ten times as many keys",
    "Both sides are freshly built, with no overwrites before these.",
    run,
};
