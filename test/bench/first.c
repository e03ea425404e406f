// A connection that is opened for one query, or for a few.
#include "kit/drill.h"
#include "kit/query.h"
#include "kit/report.h"
#include "sections.h"

// A plain table's counts take so long that a few will do.
enum { VISITS = 500, COUNTING_VISITS = 10, COUNTING_REPEATS = 20 };

// The 16 keys around ?1 begin with this.
#define PREFIX "substr(?1, 1, 7)"

static void race_visits(Pair *pair, const char *name, Query query) {
  query.visit = true;
  if (!query.calls) query.calls = VISITS;
  if (row(name)) report(query_race(pair, query), SECONDS);
}

static void race_requests(Pair *pair, const char *name, Drill drill, size_t visits) {
  if (!row(name)) return;
  drill.requests[OURS] = drill.requests[PEER] = visits * drill.visit;
  drill.warms_up = true;
  Score score = drill_race(pair, drill).mean;
  for (Side side = 0; side < SIDES; side++) score.side[side] *= (double)drill.visit;
  report(score, SECONDS);
}

// The sets come last, because the queries need both sides to hold the same values.
static void ask_about_the_present(size_t keys) {
  Pair pair = pair_create((Layout){.keys = keys});
  race_visits(&pair, "`ttl_count`",
              (Query){LIVE_COUNT, .calls = COUNTING_VISITS, .repeats = COUNTING_REPEATS});
  race_visits(&pair, "a prefix of 16 keys",
              (Query){.sql = {"SELECT key, value FROM cache WHERE key GLOB " PREFIX " || '*'",
                              "SELECT key, value FROM cache WHERE key >= " PREFIX
                              " AND key < " PREFIX " || '~' AND +expires > ?2"}});
  race_visits(&pair, "`LIMIT 5`",
              (Query){.sql = {"SELECT key, value FROM cache LIMIT 5",
                              "SELECT key, value FROM cache WHERE +expires > ?2 LIMIT 5"}});
  const char *next = "SELECT key, expires FROM cache WHERE expires > ?2 ORDER BY expires LIMIT 1";
  race_visits(&pair, "the next key to expire", (Query){.sql = {next, next}});
  race_requests(&pair, "one get", (Drill){.visit = 1}, VISITS);
  race_requests(&pair, "1,000 gets", (Drill){.visit = 1000}, 20);
  race_requests(&pair, "one set", (Drill){ALL_SETS, .visit = 1}, VISITS);
  pair_destroy(&pair);
}

#define PAST_COUNT "`ttl_count` at a past time"
#define KEY_HISTORY "one key's history"
#define UNTIL_RANGE "a narrow range of `until`"

static void ask_about_the_past(size_t keys) {
  // Building a second large pair is worth avoiding when ROW asks for none of its rows.
  if (!row(PAST_COUNT) && !row(KEY_HISTORY) && !row(UNTIL_RANGE)) return;
  Pair pair = pair_create((Layout){keys, .history = true});
  sql_exec(pair.side[PEER].db, "CREATE INDEX past_until ON past(until, since);"
                               "CREATE INDEX cache_since ON cache(since, expires);"
                               "PRAGMA wal_checkpoint(TRUNCATE)");
  race_visits(&pair, PAST_COUNT,
              (Query){{"SELECT ttl_count(?2, 'cache')",
                       "SELECT (SELECT count(*) FROM cache WHERE since <= ?2 AND +expires > ?2)"
                       " + (SELECT count(*) FROM past WHERE until > ?2 AND since <= ?2)"},
                      COUNTING_VISITS,
                      COUNTING_REPEATS,
                      .past = true});
  race_visits(&pair, KEY_HISTORY,
              (Query){.sql = {"SELECT value, since, until FROM ttl_history('cache') WHERE key = ?1",
                              "SELECT value, since, until FROM past WHERE key = ?1 UNION ALL"
                              " SELECT value, since, expires FROM cache WHERE key = ?1"}});
  race_visits(&pair, UNTIL_RANGE,
              (Query){{"SELECT key, value FROM ttl_history('cache')"
                       " WHERE until BETWEEN ?2 - 49 AND ?2",
                       "SELECT key, value FROM past WHERE until BETWEEN ?2 - 49 AND ?2 UNION ALL"
                       " SELECT key, value FROM cache WHERE expires BETWEEN ?2 - 49 AND ?2"},
                      .past = true});
  pair_destroy(&pair);
}

static void measure(size_t keys) {
  if (!column(text_of("%s keys", amount(keys).text))) return;
  ask_about_the_present(keys);
  ask_about_the_past(keys);
}

void section_first(void) {
  measure(SMALL);
  measure(LARGE);
}

void section_huge_first(void) {
  measure(10 * LARGE);
}
