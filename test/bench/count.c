// Counting live keys.
#include "sections.h"

static Query count_by(Route route) {
  return (Query){.ours = TTLSTORE_DIALECT.count[route], .plain = PLAIN_DIALECT.count[route]};
}

static void run(void) {
  Pair pair = pair_create((Layout){.place = IN_FILE}, LARGE);
  Text keys = amount(LARGE);
  Query query = count_by(BY_FUNCTION);
  query.calls = 3;
  query.repeats = 1000;
  report((Row){race_query(pair, query), .goal = 1000, .headline = true},
         "`ttl_count`, file, %s keys", keys.text);

  query.from = LONG_TTL + LONG_TTL / 2;
  query.ticks = LONG_TTL / 100;
  report((Row){race_query(pair, query), .goal = 1000},
         "`ttl_count` again and again, after half have expired");

  query = count_by(BY_TABLE);
  query.calls = 3;
  report((Row){race_query(pair, query), .goal = 1}, "`count(*) WHERE now = ?`, %s keys", keys.text);

  query = count_by(BY_FUNCTION);
  query.visit = query.takes_long = true;
  report((Row){.score = race_query(pair, query)}, "open, first count, close: %s keys", keys.text);
  pair_destroy(pair);
}

const Section COUNT_SECTION = {
    "count",
    "Counting",
    "The plain table counts along its covering index on the deadline. The first count on a new\n"
    "connection loads the whole store.",
    run,
};
