// Keeping the past, reading it, and going back to it.
#include "kit/drill.h"
#include "kit/query.h"
#include "kit/report.h"
#include "sections.h"

static const char PLAIN_GET_AT[] =
    "SELECT coalesce("
    "  (SELECT value FROM cache WHERE key = ?1 AND since <= ?2 AND expires > ?2),"
    "  (SELECT iif(until > ?2, value, NULL) FROM past WHERE key = ?1 AND since <= ?2"
    "   ORDER BY since DESC LIMIT 1))";

#define MOMENTS                                                                                    \
  "CREATE TEMP TABLE IF NOT EXISTS moments AS"                                                     \
  " WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 10000)"                             \
  " SELECT i * 2654435761 % ?2 AS time FROM n"

// Each version adds one at its start and takes one at its end. A single sorted pass answers all the
// moments, which is far quicker than a count for each.
static const char PLAIN_PAST_COUNTS[] =
    "WITH steps(time, asked, step) AS ("
    "  SELECT since, 0, 1 FROM past UNION ALL SELECT until, 0, -1 FROM past UNION ALL"
    "  SELECT since, 0, 1 FROM cache UNION ALL"
    "  SELECT expires, 0, -1 FROM cache WHERE expires <= ?2 UNION ALL"
    "  SELECT time, 1, 0 FROM moments)"
    "SELECT time, live FROM ("
    "  SELECT time, asked, sum(step) OVER (ORDER BY time, asked ROWS UNBOUNDED PRECEDING) AS live"
    "  FROM steps)"
    "WHERE asked";

static void measure_history(size_t keys) {
  if (!column(text_of("%s keys", amount(keys).text))) return;
  Pair pair = pair_create((Layout){keys, .overwrites = LARGE / 2, .history = true});
  if (row("`ttl_get_at`"))
    report(query_race(&pair, (Query){{"SELECT ttl_get_at(?1, ?2, 'cache')", PLAIN_GET_AT},
                                     .calls = 100000,
                                     .past = true}),
           SECONDS);
  if (row("10,000 past counts"))
    report(job_race(&pair, (Job){{MOMENTS, MOMENTS},
                                 .sql = {"SELECT time, ttl_count(time, 'cache') FROM moments",
                                         PLAIN_PAST_COUNTS}}),
           SECONDS);
  if (row("set, 1,000 a transaction"))
    report(drill_race(&pair, (Drill){ALL_SETS, .requests = {400000, 20000}, .batch = BATCH}).mean,
           SECONDS);
  if (row("set, autocommit"))
    report(drill_race(&pair, (Drill){ALL_SETS, .requests = {30000, 10000}}).mean, SECONDS);
  pair_destroy(&pair);
}

void section_history(void) {
  measure_history(SMALL);
  measure_history(LARGE);
}

// A key ends in noise, so this picks 41 keys in 4,096.
#define ONE_PERCENT "substr(key, -3) < '029'"

#define SPOIL "UPDATE cache SET value = zeroblob(64) WHERE "

// Building the plain table's index afterwards is quicker than keeping it up.
static void race_restore(Pair *pair, const char *name, const char *ours, const char *plain) {
  Job job = {{ours, plain},
             {"SELECT ttl_restore(?2, ?2, 'cache')",
              "BEGIN; DROP INDEX cache_expires; DELETE FROM cache;"
              "INSERT INTO cache SELECT key, ?2 + ttl, value FROM saved;" PLAIN_INDEX "COMMIT"},
             SAME_CONTENTS,
             .once = true};
  if (row(name)) report(job_race(pair, job), SECONDS);
}

void section_restore(void) {
  if (!column(text_of("%s keys", amount(LARGE).text))) return;
  Pair pair = pair_create((Layout){.keys = LARGE});
  uint32_t now = pair.side[OURS].model.now;
  sql_script(pair.side[OURS].db, "SELECT ttl_backup(?2, 'cache')", now);
  sql_script(pair.side[PEER].db,
             "CREATE TABLE saved AS SELECT key, expires - ?2 AS ttl, value FROM cache", now);
  race_restore(&pair, "1% of the keys have changed", SPOIL "now = ?2 AND " ONE_PERCENT,
               SPOIL ONE_PERCENT);
  race_restore(&pair, "every key has changed", SPOIL "now = ?2", SPOIL "true");
  pair_destroy(&pair);
}
