// Other sizes of value, kinds of key and patterns of access.
#include "sections.h"

enum { DATA_BYTES = 100000000, ROUND_BYTES = 20000000, BATCH_BYTES = 2000000, LONG_KEY = 256 };

static size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

// Gets follow the sets' pattern, except that they ask for keys that exist.
static void measure(Layout layout, Mix pattern, const char *subject) {
  size_t bytes = layout.value_bytes ? layout.value_bytes : VALUE_BYTES;
  size_t keys = scaled(least(100000, DATA_BYTES / bytes));
  Pair pair = pair_create_aged(layout, keys);

  Drill sets = {.mix = pattern, .batch = least(BATCH, BATCH_BYTES / bytes)};
  sets.mix.sets = scaled(least(5000, ROUND_BYTES / bytes));
  report((Row){.score = pair_race_sets(pair, sets, bytes < 1000 ? 5 : 1)},
         "set, batched: %s, %s keys", subject, amount(keys).text);

  Drill gets = {.mix.zipf = pattern.zipf, .route = BY_FUNCTION};
  gets.mix.gets = scaled(least(30000, DATA_BYTES / bytes));
  report((Row){.score = pair_race(pair, gets)}, "`ttl_get`: %s, %s keys", subject,
         amount(keys).text);
  pair_destroy(pair);
}

static void run(void) {
  static const size_t VALUE_SIZES[] = {8, VALUE_BYTES, 1000, 16000, MAX_VALUE_BYTES, 0};
  for (const size_t *bytes = VALUE_SIZES; *bytes; bytes++)
    measure((Layout){.value_bytes = *bytes}, (Mix){0},
            text_of("%s values", figure((double)*bytes, BYTES).text).text);
  measure((Layout){.integer_keys = true}, (Mix){0}, "integer keys");
  measure((Layout){.key_bytes = LONG_KEY}, (Mix){0}, "256-byte keys, common prefix");
  measure((Layout){0}, (Mix){.new_keys = true}, "new keys in sequence");
  measure((Layout){0}, (Mix){.zipf = 0.99}, "Zipf 0.99");
}

const Section GROWTH_SECTION = {
    "growth",
    "Other values, keys and patterns",
    "In a file. A batch is 1,000 sets or 2 MB, whichever is less.",
    run,
};
