// Loading an event log that is out of order.
#include "sections.h"

#define EVENTS_FILE "events.db"

enum { FEW_KEYS = 10, READS = 2000 };

// One event for each tick: 80% sets, 10% deletes and 10% renews. No ttl runs out within the log, so
// the plain table can pass over renews when it reads.
static const char MAKE_EVENTS[] =
    "CREATE TABLE sorted AS"
    " WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT %d),"
    "   e(i, noise) AS (SELECT i, i * i %% 2147483647 * 48271 %% 2147483647 FROM n)"
    " SELECT CASE noise %% 10 WHEN 0 THEN 'delete' WHEN 1 THEN 'renew' ELSE 'set' END AS op,"
    "   noise / 10 %% %d AS key, i AS now,"
    "   iif(noise %% 10 > 1, printf('%%064d', i), NULL) AS value,"
    "   iif(noise %% 10 > 1, %d + noise %% 1000000, NULL) AS ttl"
    " FROM e;"
    "CREATE TABLE shuffled AS SELECT * FROM sorted"
    " ORDER BY (now + 12345) * (now + 54321) %% 2147483629 * 16807 %% 2147483629";

static const char *const LOAD[SIDES] = {
    "INSERT INTO cache(op, key, now, value, ttl) SELECT * FROM events.%s",
    "CREATE TABLE log(op, key, now, value, ttl, PRIMARY KEY(key, now)) WITHOUT ROWID;"
    "INSERT INTO log SELECT * FROM events.%s ORDER BY key, now",
};

static const char PLAIN_GET_AT[] =
    "SELECT (SELECT value FROM log WHERE key = ?1 AND now <= ?2 AND op != 'renew'"
    "        ORDER BY now DESC LIMIT 1)";

typedef struct {
  Side side;
  const char *table;
  size_t keys;
  uint64_t answers;
} Load;

static double load_events(void *subject) {
  Load *load = subject;
  progress("loading %s events", load->table);
  Layout layout = {.history = "all", .options = "late=apply", .integer_keys = true};
  Cache *cache = cache_create(load->side, layout);
  sql_exec(cache->db, "ATTACH %Q AS events", EVENTS_FILE);

  double start = seconds_now();
  sql_exec(cache->db, LOAD[load->side], load->table);
  double seconds = seconds_now() - start;

  load->answers += query_digest(cache, (Query){TTLSTORE_DIALECT.get_at[BY_FUNCTION], PLAIN_GET_AT,
                                               READS, .keys = load->keys, .ticks = LARGE});
  cache_destroy(cache);
  return seconds / (double)LARGE;
}

static void measure(size_t keys) {
  sql_remove(EVENTS_FILE);
  sqlite3 *db = sql_open(EVENTS_FILE, false);
  sql_exec(db, SQL_TUNING);
  sql_exec(db, MAKE_EVENTS, (int)LARGE, (int)keys, LONG_TTL);
  sql_close(db);

  Load shuffled = {OURS, "shuffled", .keys = keys}, sorted = {OURS, "sorted", .keys = keys};
  Load plain = {PLAIN, "shuffled", .keys = keys};
  Contender loads[] = {{load_events, &shuffled}, {load_events, &sorted}, {load_events, &plain}};
  double seconds[3];
  race_many(loads, 3, long_rounds(), seconds);
  check_same_answers(shuffled.answers, plain.answers, "the shuffled log");
  check_same_answers(sorted.answers, plain.answers, "the sorted log");
  sql_remove(EVENTS_FILE);

  Text label = text_of("%s shuffled events on %s keys", amount(LARGE).text, amount(keys).text);
  report((Row){{seconds[0], seconds[1]}, .peer = "the same, sorted", .goal = 1.0 / 3}, "%s",
         label.text);
  report((Row){{seconds[0], seconds[2]}, .peer = "plain table of events"}, "%s", label.text);
}

static void run(void) {
  measure(LARGE / 10);
  measure(FEW_KEYS);
}

const Section LATE_SECTION = {
    "late",
    "Events out of order",
    "One INSERT of sets, deletes and renews into a file store with `late=apply`. The plain table\n"
    "only sorts the events and keeps them by key and time. Times are for each event.",
    run,
};
