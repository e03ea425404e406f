// Patterns on which a log-structured store can be far slower than it usually is.
#include "kit/drill.h"
#include "kit/query.h"
#include "kit/report.h"
#include "sections.h"

// A reader misses about 10 MB of writes before each of its turns.
enum { MISSED_SETS = 100000, LAGGING_GETS = 1000 };

#define DELETE_EXPIRED "DELETE FROM cache WHERE expires <= ?2"

static bool large_column(void) {
  return column(text_of("%s keys", amount(LARGE).text));
}

static void race_batches(Pair *pair, Spread spread, size_t sets, const char *clean_up) {
  Drill drill = {{spread, 100}, {sets, sets}, BATCH, .clean_up = clean_up};
  Timing timing = drill_race(pair, drill);
  report_also("set, 1,000 a transaction", timing.mean, SECONDS);
  report_also("the slowest such transaction", timing.slowest, SECONDS);
}

// A scan from either end of the live keys may have to pass all the dead ones.
static void race_front_queries(Pair *pair) {
  if (row("the first key"))
    report(
        query_race(pair, (Query){{"SELECT key FROM cache WHERE now = ?2 ORDER BY key LIMIT 1",
                                  "SELECT key FROM cache WHERE +expires > ?2 ORDER BY key LIMIT 1"},
                                 .calls = 100}),
        SECONDS);
  if (row("the next deadline"))
    report(query_race(pair, (Query){{"SELECT expires FROM cache WHERE now = ?2 AND expires > ?2"
                                     " ORDER BY expires LIMIT 1",
                                     "SELECT min(expires) FROM cache WHERE expires > ?2"},
                                    .calls = 100}),
           SECONDS);
  if (row("`ttl_count`")) report(query_race(pair, (Query){LIVE_COUNT, .calls = 100}), SECONDS);
  if (row("the file"))
    report((Score){{cache_file_bytes(&pair->side[OURS]), cache_file_bytes(&pair->side[PEER])}},
           BYTES);
}

void section_queue(void) {
  if (!large_column()) return;
  Pair pair = pair_create((Layout){.ttl = (uint32_t)SMALL});
  race_batches(&pair, ASCENDING, 1000000, DELETE_EXPIRED);
  race_front_queries(&pair);
  pair_destroy(&pair);
}

// With each transaction, the plain table deletes as many expired rows as it writes.
void section_expiry(void) {
  if (!large_column()) return;
  Pair pair = pair_create((Layout){.keys = LARGE});
  for (Side side = 0; side < SIDES; side++) pair.side[side].model.now += 2 * LONG_TTL;
  race_batches(&pair, UNIFORM, 20000,
               "DELETE FROM cache WHERE key IN"
               " (SELECT key FROM cache WHERE expires <= ?2 LIMIT 1000)");
  race_front_queries(&pair);
  Job sweep = {.sql = {"SELECT ttl_sweep(?2, NULL, 'cache')", DELETE_EXPIRED}, SAME_CONTENTS, true};
  if (row("sweeping the rest")) report(job_race(&pair, sweep), SECONDS);
  pair_destroy(&pair);
}

void section_sequence(void) {
  if (!large_column()) return;
  Pair pair = pair_create((Layout){0});
  race_batches(&pair, ASCENDING, 1000000, NULL);
  if (row("`ttl_get`"))
    report(drill_race(&pair, (Drill){.requests = {200000, 200000}, .warms_up = true}).mean,
           SECONDS);
  pair_destroy(&pair);
}

typedef struct {
  Pair pair;
  sqlite3 *readers[SIDES];
} Lag;

static double read_after_writes(void *subject, Side side) {
  Lag *lag = subject;
  Cache *cache = &lag->pair.side[side];
  drill_run(cache, lag->readers[side], (Drill){0}, LAGGING_GETS);
  size_t sets = scaled(MISSED_SETS);
  drill_run(cache, cache->db, (Drill){ALL_SETS, .batch = sets}, sets);
  return drill_run(cache, lag->readers[side], (Drill){0}, LAGGING_GETS);
}

void section_lag(void) {
  if (!large_column() || !row("each of the next 1,000 gets")) return;
  Lag lag = {.pair = pair_create((Layout){.keys = LARGE})};
  for (Side side = 0; side < SIDES; side++) lag.readers[side] = cache_connect(&lag.pair.side[side]);
  report(race(read_after_writes, &lag, settings.form.rounds), SECONDS);
  for (Side side = 0; side < SIDES; side++) sql_close(lag.readers[side]);
  pair_destroy(&lag.pair);
}

static void race_statement(Pair *pair, const char *name, Job job) {
  if (row(name)) report(job_race(pair, job), SECONDS);
}

void section_whole(void) {
  if (!large_column()) return;
  Pair pair = pair_create((Layout){.keys = LARGE});
  race_statement(&pair, "`count(*)`",
                 (Job){.sql = {"SELECT count(*) FROM cache WHERE now = ?2",
                               "SELECT count(*) FROM cache WHERE expires > ?2"}});
  race_statement(&pair, "a scan",
                 (Job){.sql = {"SELECT key, value FROM cache WHERE now = ?2",
                               "SELECT key, value FROM cache WHERE +expires > ?2"}});
  race_statement(&pair, "an UPDATE of every value",
                 (Job){.sql = {"UPDATE cache SET value = printf('%064d', ?2) WHERE now = ?2",
                               "UPDATE cache SET value = printf('%064d', ?2)"},
                       SAME_CONTENTS});
  race_statement(&pair, "an UPDATE of every deadline",
                 (Job){.sql = {"UPDATE cache SET expires = expires + 1000 WHERE now = ?2",
                               "UPDATE cache SET expires = expires + 1000"},
                       SAME_CONTENTS});
  pair_destroy(&pair);
}
