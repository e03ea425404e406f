// Backing up, restoring and dropping a backup.
#include "sections.h"

enum { BACKUPS = 100, REPEATS = 7 };

typedef enum { BACKUP, RESTORE, DROP, CHANGE_ALL, STEPS } Step;

// ?1 is the present, or for a drop the backup's time. Building the plain table's index afterwards
// is quicker than keeping it up.
static const char *const SCRIPTS[SIDES][STEPS] = {
    {"SELECT ttl_backup(?1, 'cache')", "SELECT ttl_restore(?1, ?1, 'cache')",
     "SELECT ttl_drop_backup(?1, 'cache')", "UPDATE cache SET value = zeroblob(64) WHERE now = ?1"},
    {"CREATE TABLE saved AS SELECT key, expires - ?1 AS ttl, value FROM cache WHERE +expires > ?1",
     "BEGIN; DROP INDEX cache_expires; DELETE FROM cache;"
     "INSERT INTO cache(key, expires, value) SELECT key, ?1 + ttl, value FROM saved;" PLAIN_INDEX
     "COMMIT",
     "DROP TABLE saved", "UPDATE cache SET value = zeroblob(64)"},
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

static double restore(Cache *cache, uint64_t saved, double *and_count) {
  double seconds = timed(cache, RESTORE, cache->model.now), start = seconds_now();
  cache_check_count(cache, LARGE);
  if (and_count) *and_count = seconds + seconds_now() - start;
  check_same_answers(contents(cache), saved, "the keys after a restore");
  return seconds;
}

// The mean, over enough of them for one to rewrite the store.
static double restore_repeatedly(Cache *cache, uint64_t saved) {
  double seconds = 0;
  for (int i = 0; i < REPEATS; i++) {
    change_one_percent(cache);
    seconds += timed(cache, RESTORE, cache->model.now);
  }
  check_same_answers(contents(cache), saved, "the keys after several restores");
  return seconds / REPEATS;
}

enum { TAKEN, RESTORED, COUNTED, RESTORED_AGAIN, RESTORED_WHOLLY, DROPPED, MEASURES };

static void go_through_steps(Cache *cache, Samples times[MEASURES], bool is_last) {
  int64_t backup_time = cache->model.now;
  uint64_t saved = contents(cache);
  double and_count;
  samples_add(&times[TAKEN], timed(cache, BACKUP, backup_time));
  change_one_percent(cache);
  samples_add(&times[RESTORED], restore(cache, saved, &and_count));
  samples_add(&times[COUNTED], and_count);
  if (is_last) {
    samples_add(&times[RESTORED_AGAIN], restore_repeatedly(cache, saved));
    sql_exec_with(cache->db, SCRIPTS[cache->side][CHANGE_ALL], cache->model.now);
    samples_add(&times[RESTORED_WHOLLY], restore(cache, saved, NULL));
  }
  samples_add(&times[DROPPED], timed(cache, DROP, backup_time));
}

static void race_copies(void) {
  static const char *const LABELS[MEASURES] = {"`ttl_backup`",
                                               "`ttl_restore`",
                                               "`ttl_restore` and then a count",
                                               "`ttl_restore`, the mean of seven more",
                                               "`ttl_restore` after every key changed",
                                               "`ttl_drop_backup`"};
  Pair pair = pair_create((Layout){.place = IN_FILE}, LARGE);
  Samples ours[MEASURES] = {0}, plain[MEASURES] = {0};
  for (int round = 1; round <= long_rounds(); round++) {
    progress("backing up and restoring, round %d", round);
    go_through_steps(pair.ours, ours, round == long_rounds());
    go_through_steps(pair.plain, plain, round == long_rounds());
  }
  for (int i = 0; i < MEASURES; i++) {
    Score score = {samples_take_median(&ours[i]), samples_take_median(&plain[i])};
    report((Row){score, .peer = "copy of a plain table", .goal = i == RESTORED ? 3 : 0},
           "%s, %s keys", LABELS[i], amount(LARGE).text);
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
    "remaining ttl, so on both sides every deadline moves. It leaves the store unloaded, and the\n"
    "count loads it again.",
    run,
};
