// Loading a log of dated events that is out of order.
#include "kit/query.h"
#include "kit/report.h"
#include "sections.h"

#define FIRST_SECOND "1600000000"

// There is one event a second: 80% are sets, 10% deletes and 10% renews. No ttl runs out within the
// log, so the right answer to a read is the value of the key's latest set or delete.
static const char MAKE_EVENTS[] =
    "CREATE TABLE sorted AS"
    " WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ?2),"
    "   e(i, noise) AS (SELECT i, i * i % 2147483647 * 48271 % 2147483647 FROM n)"
    " SELECT CASE noise % 10 WHEN 0 THEN 'delete' WHEN 1 THEN 'renew' ELSE 'set' END AS op,"
    "   noise / 10 % (?2 / 10) AS key, datetime(" FIRST_SECOND " + i, 'unixepoch') AS now,"
    "   iif(noise % 10 > 1, printf('%064d', i), NULL) AS value,"
    "   iif(noise % 10 > 1, 100000000 + noise % 1000000, NULL) AS ttl"
    " FROM e;"
    "CREATE TABLE shuffled AS SELECT * FROM sorted"
    " ORDER BY (rowid + 12345) * (rowid + 54321) % 2147483629 * 16807 % 2147483629;"
    "CREATE TABLE reads AS SELECT key, (SELECT now FROM sorted WHERE rowid = s.rowid * 7 % ?2 + 1)"
    " AS time FROM shuffled AS s LIMIT 2000";

static const char RIGHT_ANSWERS[] =
    "SELECT value FROM (SELECT value, max(now) FROM reads LEFT JOIN sorted"
    " ON sorted.key = reads.key AND now <= time AND op != 'renew' GROUP BY reads.rowid)";

static const char *const LOAD[SIDES] = {
    "INSERT INTO cache(op, key, now, value, ttl) SELECT * FROM events.shuffled",
    "INSERT INTO cache(op, key, now, value, ttl) SELECT * FROM events.sorted",
};

typedef struct {
  Text path;
  uint64_t right_answers;
} Events;

static double load_events(void *subject, Side side) {
  const Events *events = subject;
  Cache cache = cache_create(true, (Layout){.history = true, .wall_clock = true});
  sql_exec(cache.db, "SELECT ttl_config('late', 'apply', 'cache'); ATTACH %Q AS events",
           events->path.text);
  double start = seconds_now();
  sql_exec(cache.db, "%s", LOAD[side]);
  double seconds = seconds_now() - start;
  const char *reads = "SELECT ttl_get_at(key, time, 'cache') FROM reads";
  check_same_answers((uint64_t[]){sql_script(cache.db, reads, 0), events->right_answers}, reads);
  cache_destroy(&cache);
  return seconds / (double)LARGE;
}

void section_late(void) {
  if (!column(text_of("%s events", amount(LARGE).text)) || !row("each event of a shuffled log"))
    return;
  Events events = {.path = text_of("%s/events.db", settings.scratch)};
  sql_remove(events.path.text);
  sqlite3 *db = sql_open(events.path.text, false);
  sql_script(db, MAKE_EVENTS, (int64_t)LARGE);
  events.right_answers = sql_script(db, RIGHT_ANSWERS, 0);
  sql_close(db);
  report(race(load_events, &events, 1), SECONDS);
}
