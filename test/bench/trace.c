// Replays a real cache trace: with history and a backup, then as an LRU cache.
#include "sections.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_TTL = 2000, REQUESTS_A_COUNT = 100, REQUESTS_A_PAST_READ = 20, LRU_KEYS = 1200 };

// What an exact LRU cache of LRU_KEYS scores on one well-known trace.
#define KNOWN_TRACE "web12.trace.xz"
enum { KNOWN_HITS = 63917 };

static const char *const BACKUP[SIDES][ROUTES] = {
    {"INSERT INTO cache(op, now) VALUES ('backup', ?1)", "SELECT ttl_backup(?1, 'cache')"},
    {"CREATE TABLE saved(key INTEGER PRIMARY KEY, value, ttl);"
     "INSERT INTO saved SELECT key, value, expires - ?1 FROM cache WHERE expires > ?1"},
};

static const char *const RESTORE[SIDES][ROUTES] = {
    {"INSERT INTO cache(op, value, now) VALUES ('restore', ?1, ?1)",
     "SELECT ttl_restore(?1, ?1, 'cache')"},
    {"BEGIN;"
     "UPDATE cache SET since = ?1, expires = ?1"
     "  WHERE expires > ?1 AND key NOT IN (SELECT key FROM saved);"
     "INSERT INTO cache(key, value, expires, since)"
     "  SELECT key, value, ?1 + ttl, ?1 FROM saved WHERE true" PLAIN_HISTORY_UPSERT ";"
     "COMMIT"},
};

typedef struct {
  uint32_t *keys;
  size_t count;
} Trace;

typedef struct {
  Trace trace;
  Side side;
  Place place;
  Route route;
  uint64_t answers;
} Replay;

static Trace read_trace(void) {
  size_t bytes;
  program_run((const char *[]){"xz", "-dc", settings.trace, NULL});
  Trace trace = {(uint32_t *)(void *)program_output(&bytes), bytes / sizeof(uint32_t)};
  if (!trace.count) fail("%s holds no keys", settings.trace);
  for (size_t i = 0; i < trace.count; i++) trace.keys[i] = ntohl(trace.keys[i]);
  return trace;
}

static Request request_at(Trace trace, size_t position) {
  uint32_t key = trace.keys[position];
  return (Request){.key = key,
                   .now = (int64_t)position,
                   .word = position + 1,
                   .ttl = SHORTEST_TTL + key % SHORTEST_TTL};
}

static void note(Replay *replay, uint64_t answer) {
  replay->answers = scramble(replay->answers + answer);
}

static double replay_with_history(void *subject) {
  Replay *replay = subject;
  Trace trace = replay->trace;
  Route route = replay->route;
  Cache *cache = cache_create(
      replay->side, (Layout){.place = replay->place, .history = "all", .integer_keys = true});
  sqlite3_stmt *count = sql_prepare(cache->db, cache->dialect->count[route]);
  sqlite3_stmt *get_at = sql_prepare(cache->db, cache->dialect->get_at[route]);
  uint64_t seed = 0;

  double start = seconds_now();
  for (size_t i = 0; i < trace.count; i++) {
    Request request = request_at(trace, i);
    if (i == trace.count / 3) sql_exec_with(cache->db, BACKUP[cache->side][route], request.now);
    if (i == trace.count / 2) sql_exec_with(cache->db, RESTORE[cache->side][route], request.now);
    uint64_t word = cache_call(cache, cache->get[route], &request);
    note(replay, word);
    if (!word) cache_call(cache, cache->set[route], &request);
    if (i % REQUESTS_A_COUNT == 0) note(replay, cache_call(cache, count, &request));
    if (i % REQUESTS_A_PAST_READ == 0) {
      Request past = request_at(trace, random_below(&seed, i + 1));
      past.now += (int64_t)random_below(&seed, SHORTEST_TTL) % (request.now - past.now + 1);
      note(replay, cache_call(cache, get_at, &past));
    }
  }
  double seconds = seconds_now() - start;

  sqlite3_finalize(count);
  sqlite3_finalize(get_at);
  cache_destroy(cache);
  return seconds / (double)trace.count;
}

static void race_with_history(Trace trace, Place place) {
  Replay functions = {.trace = trace, .place = place, .side = OURS, .route = BY_FUNCTION};
  Replay table = {.trace = trace, .place = place, .side = OURS};
  Replay plain = {.trace = trace, .place = place, .side = PLAIN};
  Contender contenders[] = {{replay_with_history, &functions},
                            {replay_with_history, &table},
                            {replay_with_history, &plain}};
  double seconds[3];
  race_many(contenders, 3, long_rounds(), seconds);
  check_same_answers(functions.answers, plain.answers, "the trace through functions");
  check_same_answers(table.answers, plain.answers, "the trace through the table");

  Row row = {{seconds[0], seconds[2]}, .peer = PLAIN_WITH_HISTORY, .goal = 2, .headline = true};
  report(row, "trace of %s requests, functions, %s", amount(trace.count).text, place_name(place));
  row = (Row){{seconds[1], seconds[2]}, .peer = PLAIN_WITH_HISTORY, .goal = 1};
  report(row, "trace of %s requests, table, %s", amount(trace.count).text, place_name(place));
}

// The answer is the number of hits.
static double replay_as_lru(void *subject) {
  Replay *replay = subject;
  bool ours = replay->side == OURS;
  Text limit = text_of("max_keys=%d", LRU_KEYS);
  Cache *cache = cache_create(
      replay->side, (Layout){.place = IN_MEMORY, .options = limit.text, .integer_keys = true});
  sql_exec(cache->db,
           "CREATE TABLE lru(key INTEGER PRIMARY KEY, used, value); CREATE INDEX age ON lru(used)");
  sqlite3_stmt *get =
      sql_prepare(cache->db, ours ? cache->dialect->get[BY_FUNCTION]
                                  : "UPDATE lru SET used = ?2 WHERE key = ?1 RETURNING value");
  sqlite3_stmt *set = sql_prepare(cache->db, ours ? "SELECT ttl_set(?1, ?3, ?2, NULL, 'cache')"
                                                  : "INSERT INTO lru VALUES (?1, ?2, ?3)");
  sqlite3_stmt *evict =
      sql_prepare(cache->db, "DELETE FROM lru WHERE used = (SELECT min(used) FROM lru)");
  size_t misses = 0;

  double start = seconds_now();
  for (size_t i = 0; i < replay->trace.count; i++) {
    Request request = request_at(replay->trace, i);
    if (cache_call(cache, get, &request)) continue;
    cache_call(cache, set, &request);
    if (++misses > LRU_KEYS && !ours) cache_call(cache, evict, &request);
  }
  double seconds = seconds_now() - start;

  replay->answers = replay->trace.count - misses;
  sqlite3_finalize(get);
  sqlite3_finalize(set);
  sqlite3_finalize(evict);
  cache_destroy(cache);
  return seconds / (double)replay->trace.count;
}

static void race_as_lru(Trace trace) {
  Replay ours = {.trace = trace, .side = OURS}, plain = {.trace = trace, .side = PLAIN};
  Row row = {.peer = "plain table kept in LRU order"};
  row.score = race((Contender){replay_as_lru, &ours}, (Contender){replay_as_lru, &plain});
  check_same_answers(ours.answers, plain.answers, "the hits of an LRU cache");
  if (strstr(settings.trace, KNOWN_TRACE) && ours.answers != KNOWN_HITS)
    fail("wrong answer: exact LRU scores %d hits on " KNOWN_TRACE, KNOWN_HITS);

  report(row, "whole trace, `max_keys=%d`, :memory:", LRU_KEYS);
  row = (Row){{(double)ours.answers, (double)plain.answers}, COUNT, row.peer, .goal = 1};
  report(row, "hits, which must be those of exact LRU");
}

static void run(void) {
  if (!settings.trace) {
    report_skip("Skipped: no trace. Give TRACE=path, an xz file of big-endian 32-bit keys.");
    return;
  }
  Trace trace = read_trace(), part = {trace.keys, scaled(trace.count)};
  race_with_history(part, IN_TEMP);
  race_with_history(part, IN_MEMORY);
  race_with_history(part, IN_FILE);
  race_as_lru(trace);
  free(trace.keys);
}

const Section TRACE_SECTION = {
    "trace",
    "A real trace",
    "Each request is a get and, on a miss, a set with a ttl of 2,000 to 4,000 requests, in\n"
    "autocommit and with `history=all`. There is a count every 100 requests, a past read every\n"
    "20, one backup and one restore. Times are for each request.",
    run,
};
