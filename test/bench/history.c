// Reading the past.
#include "sections.h"

// Each version adds one at its start and takes one at its end. A single sorted pass answers all the
// moments, which is far quicker than a count for each.
static const char PLAIN_PAST_COUNTS[] =
    "WITH steps(time, asked, step) AS ("
    "  SELECT since, 0, 1 FROM past UNION ALL SELECT until, 0, -1 FROM past UNION ALL"
    "  SELECT since, 0, 1 FROM cache UNION ALL SELECT expires, 0, -1 FROM cache UNION ALL"
    "  SELECT time, 1, 0 FROM moments)"
    "SELECT time, live FROM ("
    "  SELECT time, asked, sum(step) OVER (ORDER BY time, asked ROWS UNBOUNDED PRECEDING) AS live"
    "  FROM steps)"
    "WHERE asked";

static const char PLAIN_EXPIRIES[] =
    "SELECT key, value, until FROM past WHERE until > ?2 - 100 AND until <= ?2 AND expired"
    " UNION ALL SELECT key, value, expires FROM cache WHERE expires > ?2 - 100 AND expires <= ?2";

static void read_one_long_history(void) {
  Pair pair = pair_create((Layout){.history = "all"}, SMALL);
  Mix hot_key = {.span = 1};
  Query query = {.ours = TTLSTORE_DIALECT.get_at[BY_FUNCTION],
                 .plain = PLAIN_HISTORY_DIALECT.get_at[BY_FUNCTION],
                 .calls = scaled(20000),
                 .keys = 1,
                 .from = pair.ours->model.now};
  for (size_t versions = LARGE / 1000; versions <= LARGE; versions *= 1000) {
    progress("writing %s versions", amount(versions).text);
    pair_run(pair,
             (Drill){.mix = {.sets = versions - query.ticks, .span = 1}, .batch = 10 * BATCH});
    query.ticks = versions;
    report((Row){race_query(pair, query), .peer = PLAIN_WITH_HISTORY},
           "`ttl_get_at`, a key with %s versions", amount(versions).text);
  }

  Text subject = text_of("a key with %s versions", amount(LARGE).text);
  pair_report_visits(pair, hot_key, 0.1, subject.text);
  query = (Query){TTLSTORE_DIALECT.get[BY_FUNCTION], PLAIN_DIALECT.get[BY_FUNCTION], .keys = 1};
  report((Row){query_peak_memory(pair, query), BYTES, .peer = PLAIN_WITH_HISTORY},
         "memory of a connection that gets that key");
  pair_destroy(pair);
}

static void count_at_past_times(Pair pair) {
  size_t moments = scaled(10000);
  for (Side side = 0; side < SIDES; side++)
    sql_exec((side == OURS ? pair.ours : pair.plain)->db,
             "CREATE TEMP TABLE moments AS"
             " WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT %d)"
             " SELECT i * 2654435761 %% %d AS time FROM n",
             (int)moments, (int)LARGE);
  Query query = {"SELECT time, ttl_count(time, 'cache') FROM moments", PLAIN_PAST_COUNTS,
                 .takes_long = true};
  report((Row){race_query(pair, query), .peer = PLAIN_WITH_HISTORY, .limit = 0.05},
         "`ttl_count` at %s past times, %s versions, in all", amount(moments).text,
         amount(LARGE).text);
}

static void poll_for_expiries(Pair pair) {
  sql_exec(pair.plain->db, "CREATE INDEX past_until ON past(until)");
  Query query = {"SELECT key, value, until FROM ttl_history('cache')"
                 " WHERE until > ?2 - 100 AND until <= ?2 AND reason = 'expired'",
                 PLAIN_EXPIRIES, .calls = scaled(1000), .from = (int64_t)LARGE / 2,
                 .ticks = LARGE / 2};
  report((Row){race_query(pair, query), .peer = PLAIN_WITH_HISTORY},
         "`ttl_history`: the expiries of 100 ticks, %s versions", amount(LARGE).text);
}

static void read_many_histories(void) {
  size_t keys = LARGE / 10;
  Pair pair = pair_create((Layout){.history = "all", .ttl = (int64_t)keys}, keys);
  progress("writing %s versions", amount(LARGE).text);
  pair_run(pair, (Drill){.mix.sets = LARGE - keys, .batch = LARGE / 10});
  count_at_past_times(pair);
  poll_for_expiries(pair);
  pair_destroy(pair);
}

static void run(void) {
  read_one_long_history();
  read_many_histories();
}

const Section HISTORY_SECTION = {
    "history",
    "Reading the past",
    "In a file with `history=all`. The peer keeps replaced rows in a table keyed by key and\n"
    "time, and answers all the past counts with one window query.",
    run,
};
