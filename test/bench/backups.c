// Backing up, restoring and dropping a backup.
#include "sections.h"

enum { BACKUPS = 100 };

typedef enum { BACKUP, RESTORE, DROP, STEPS } Step;

// ?1 is the present, or for a drop the backup's time. Building the plain table's index afterwards
// is quicker than keeping it up.
static const char *const SCRIPTS[SIDES][STEPS] = {
    {"SELECT ttl_backup(?1, 'cache')", "SELECT ttl_restore(?1, ?1, 'cache')",
     "SELECT ttl_drop_backup(?1, 'cache')"},
    {"CREATE TABLE saved AS SELECT key, expires - ?1 AS ttl, value FROM cache WHERE +expires > ?1",
     "BEGIN; DROP INDEX cache_expires; DELETE FROM cache;"
     "INSERT INTO cache(key, expires, value) SELECT key, ?1 + ttl, value FROM saved;" PLAIN_INDEX
     "COMMIT",
     "DROP TABLE saved"},
};

static double timed(const Cache *cache, Step step, int64_t time) {
  double start = seconds_now();
  sql_exec_with(cache->db, SCRIPTS[cache->side][step], time);
  return seconds_now() - start;
}

static void change_one_percent(Cache *cache) {
  drill_run((Drill){cache, .mix.sets = LARGE / 100, .batch = LARGE / 100});
}

static uint64_t contents(const Cache *cache) {
  return query_digest(cache, (Query){.ours = "SELECT key, value, expires - ?2 FROM cache",
                                     .plain = "SELECT key, value, expires - ?2 FROM cache"});
}

static void go_through_steps(Cache *cache, Samples times[STEPS]) {
  int64_t backup_time = cache->model.now;
  uint64_t saved = contents(cache);
  samples_add(&times[BACKUP], timed(cache, BACKUP, backup_time));
  change_one_percent(cache);
  samples_add(&times[RESTORE], timed(cache, RESTORE, cache->model.now));
  check_same_answers(contents(cache), saved, "the keys after a restore");
  samples_add(&times[DROP], timed(cache, DROP, backup_time));
}

static void race_copies(void) {
  static const char *const LABELS[STEPS] = {"`ttl_backup`", "`ttl_restore`", "`ttl_drop_backup`"};
  Pair pair = pair_create((Layout){.place = IN_FILE}, LARGE);
  Samples ours[STEPS] = {0}, plain[STEPS] = {0};
  for (int round = 0; round < long_rounds(); round++) {
    progress("backing up and restoring, round %d", round + 1);
    go_through_steps(pair.ours, ours);
    go_through_steps(pair.plain, plain);
  }
  for (Step step = 0; step < STEPS; step++) {
    Score score = {samples_take_median(&ours[step]), samples_take_median(&plain[step])};
    report((Row){score, .peer = "copy of a plain table", .goal = step == RESTORE ? 3 : 0},
           "%s, %s keys", LABELS[step], amount(LARGE).text);
  }
  pair_destroy(pair);
}

static void keep_many_backups(void) {
  Cache *store = cache_create(OURS, (Layout){.place = IN_FILE});
  cache_fill(store, LARGE);
  double alone = cache_file_bytes(store);
  sqlite3_stmt *backup = sql_prepare(store->db, "SELECT ttl_backup(?2, 'cache')");
  Samples backups = {0}, sets = {0};
  for (int i = 0; i < BACKUPS; i++) {
    change_one_percent(store);
    samples_add(&sets, drill_run((Drill){store, .mix.sets = 10, .route = BY_FUNCTION}));
    double start = seconds_now();
    cache_call(store, backup, &(Request){.now = store->model.now});
    samples_add(&backups, seconds_now() - start);
  }
  sqlite3_finalize(backup);
  if (sql_integer(store->db, "SELECT sum(keys) FROM ttl_backups('cache')") != BACKUPS * (int)LARGE)
    fail("wrong answer: ttl_backups does not list every key in every backup");

  Score time = {samples_take_median(&backups), samples_take_median(&sets)};
  report((Row){time, .peer = "one `ttl_set`", .goal = 1.0 / 3}, "`ttl_backup`, %s keys",
         amount(LARGE).text);
  report((Row){{cache_file_bytes(store), alone}, BYTES, "store without them", .goal = 1.0 / 3},
         "file with %d backups", BACKUPS);
  cache_destroy(store);
}

static void run(void) {
  race_copies();
  keep_many_backups();
}

const Section BACKUPS_SECTION = {
    "backups",
    "Backups",
    "In a file, with 1% of the keys changed after each backup. A restore gives every key its\n"
    "remaining ttl, so on both sides every deadline moves.",
    run,
};
