// Ten times the large size.
#include "sections.h"

static void run(void) {
  Pair pair = pair_create((Layout){.place = IN_FILE}, 10 * LARGE);
  Text keys = text_of("%s keys", amount(10 * LARGE).text);
  Drill sets = {.mix.sets = scaled(8000), .batch = BATCH};
  Drill gets = {.mix.gets = scaled(100000), .route = BY_FUNCTION};
  report((Row){.score = pair_race_sets(pair, sets, 20)}, "set, batched, %s", keys.text);
  sets.batch = 0;
  report((Row){.score = pair_race(pair, sets)}, "set, autocommit, %s", keys.text);
  report((Row){.score = pair_race(pair, gets)}, "`ttl_get`, %s", keys.text);
  pair_report_visits(pair, (Mix){0}, 0.05, keys.text);
  Score bytes = {cache_file_bytes(pair.ours), cache_file_bytes(pair.plain)};
  report((Row){bytes, .unit = BYTES}, "file size, %s", keys.text);
  pair_destroy(pair);
}

const Section HUGE_SECTION = {
    "huge",
    "Ten times as many keys",
    "In a file. Both sides are freshly built, with no overwrites before these.",
    run,
};
