// Sets and gets, in a small and a large store, in memory and in a file.
#include "sections.h"

typedef struct {
  double batched, autocommit, function, table;
} Goals;

// The store's rounds of batched sets are this many times longer.
enum { LONGER = 15 };

static void measure(Pair pair, Goals goals, size_t sets, size_t gets) {
  size_t keys = pair.ours->model.keys;
  Text where = text_of("%s, %s keys", place_name(pair.ours->layout.place), amount(keys).text);
  Row row = {.headline = keys == LARGE, .goal = goals.batched};
  row.score = pair_race_sets(pair, (Drill){.mix.sets = sets, .batch = BATCH}, LONGER);
  report(row, "set, %s a transaction, %s", figure(BATCH, COUNT).text, where.text);

  row.goal = goals.autocommit;
  row.score = pair_race(pair, (Drill){.mix.sets = sets});
  report(row, "set, autocommit, %s", where.text);

  row.goal = goals.function;
  row.score = pair_race(pair, (Drill){.mix.gets = gets, .route = BY_FUNCTION});
  report(row, "`ttl_get`, %s", where.text);

  row.goal = goals.table;
  row.score = pair_race(pair, (Drill){.mix.gets = gets});
  report(row, "`SELECT ... WHERE key = ?`, %s", where.text);
}

static void run_in_temp(void) {
  Pair pair = pair_create_aged((Layout){.place = IN_TEMP}, SMALL);
  measure(pair, (Goals){3, 2, 1.6, 1}, scaled(10000), scaled(100000));
  pair_destroy(pair);
  pair = pair_create_aged((Layout){.place = IN_TEMP}, LARGE);
  measure(pair, (Goals){10, 5, 3, 2}, scaled(15000), scaled(100000));
  pair_destroy(pair);
}

static void run_in_file(void) {
  Pair pair = pair_create_aged((Layout){.place = IN_FILE}, SMALL);
  measure(pair, (Goals){2, 2, 3, 1}, scaled(5000), scaled(100000));
  pair_destroy(pair);
  measure(shared_pair(), (Goals){8, 3, 3, 1.3}, scaled(10000), scaled(100000));
}

const Section TEMP_SECTION = {
    "temp",
    "Sets and gets in memory",
    "A `temp` store beside a `:memory:` table. Sets overwrite live keys.",
    run_in_temp,
};

const Section FILE_SECTION = {
    "file",
    "Sets and gets in a file",
    "The store has been overwritten once over, so compaction is under way, and its rounds of\n"
    "batched sets are 15 times as long as the table's, to take in the rarer steps.",
    run_in_file,
};
