// Endless writes with no sweep: memory and the file must level off.
#include "sections.h"

#include <math.h>

enum { SLICES = 50, HALVES = 2 };

// Level means that the peak of the second half is within a tenth of the first half's.
#define LEVEL (1 / 1.1)

// Without the page cache, which fills whatever the store does.
static double memory_since(const Cache *cache, int64_t baseline) {
  sqlite3_db_release_memory(cache->db);
  return (double)(sqlite3_memory_used() - baseline);
}

// Gives the peak memory.
static double report_levels(Drill drill, int64_t baseline, const char *subject) {
  double memory[HALVES] = {0}, file[HALVES] = {0};
  drill.mix.sets /= SLICES;
  for (int slice = 0; slice < SLICES; slice++) {
    int half = slice * HALVES / SLICES;
    progress("%s: %d%%", subject, slice * 100 / SLICES);
    drill_run(drill);
    memory[half] = fmax(memory[half], memory_since(drill.cache, baseline));
    file[half] = fmax(file[half], cache_file_bytes(drill.cache));
  }
  Row row = {{memory[1], memory[0]}, BYTES, "first half of the run", .goal = LEVEL};
  report(row, "memory, %s", subject);
  row.score = (Score){file[1], file[0]};
  report(row, "file, %s", subject);
  return fmax(memory[0], memory[1]);
}

static void write_short_lived_keys(void) {
  int64_t baseline = sqlite3_memory_used(), ttl = (int64_t)scaled(50000);
  Cache *store = cache_create(OURS, (Layout){.ttl = ttl});
  Drill drill = {store, .mix = {.sets = 10 * LARGE, .new_keys = true}, .batch = BATCH};
  Text subject = text_of("%s short-lived keys", amount(drill.mix.sets).text);
  double peak = report_levels(drill, baseline, subject.text);

  store->model.now += 2 * ttl;
  sql_exec_with(store->db, "SELECT ttl_sweep(?1, NULL, 'cache')", store->model.now);
  cache_check_count(store, 0);
  report((Row){{memory_since(store, baseline), peak}, BYTES, "at its peak", .goal = 1},
         "memory once they have expired and been swept");
  cache_destroy(store);
}

static void overwrite_with_retention(void) {
  size_t ticks = scaled(50000);
  Text history = text_of("%zu", ticks);
  Text clean_up = text_of("DELETE FROM past WHERE until <= ?2 - %zu", ticks);
  Layout layout = {.history = history.text};
  Drill drill = {.mix.sets = 2 * ticks, .batch = BATCH, .clean_up = clean_up.text};

  Pair pair = {.plain = cache_create(PLAIN, layout)};
  sql_exec(pair.plain->db, "CREATE INDEX past_until ON past(until)");
  cache_fill(pair.plain, SMALL);
  drill.cache = pair.plain;
  drill_run(drill);

  int64_t baseline = sqlite3_memory_used();
  drill.cache = pair.ours = cache_create(OURS, layout);
  cache_fill(pair.ours, SMALL);
  drill.mix.sets = LARGE;
  Text subject = text_of("%s sets, `history=%zu`", amount(drill.mix.sets).text, ticks);
  report_levels(drill, baseline, subject.text);

  drill.mix.sets = scaled(10000);
  report((Row){pair_race_sets(pair, drill, 5), .peer = PLAIN_WITH_HISTORY},
         "set, batched, `history=%zu`, %s keys", ticks, amount(SMALL).text);
  pair_destroy(pair);
}

static void run(void) {
  write_short_lived_keys();
  overwrite_with_retention();
}

const Section CHURN_SECTION = {
    "churn",
    "Endless writes",
    "In a file, with no sweep. Sizes are the peak of the run's second half beside that of its\n"
    "first. The plain table with history deletes its old versions in each transaction.",
    run,
};
