#include "query.h"

#include "data.h"
#include "run.h"

// Of a key's text, up to the last digit of its number.
enum { PREFIX_BYTES = 7 };

typedef struct {
  const Cache *cache;
  const Query *query;
  uint64_t seed, digest;
} Asker;

static size_t at_least_one(size_t count) {
  return count ? count : 1;
}

static void bind_pattern(sqlite3_stmt *statement, size_t key) {
  char pattern[KEY_BYTES];
  key_write(pattern, KEY_BYTES, key);
  pattern[PREFIX_BYTES] = '*';
  sqlite3_bind_text(statement, 3, pattern, PREFIX_BYTES + 1, SQLITE_TRANSIENT);
}

static uint64_t call(const Asker *asker, sqlite3_stmt *statement, uint64_t *seed) {
  const Query *query = asker->query;
  const Model *model = &asker->cache->model;
  Request request = {.now = model->now};
  request.key = (uint32_t)random_below(seed, query->keys ? query->keys : model->keys);
  if (query->ticks) request.now = query->from + (int64_t)random_below(seed, query->ticks);
  cache_bind(asker->cache, statement, &request);
  if (sqlite3_bind_parameter_count(statement) >= 3) bind_pattern(statement, request.key);
  return sql_digest(statement);
}

static double ask(void *subject) {
  Asker *asker = subject;
  const Query *query = asker->query;
  bool ours = asker->cache->side == OURS;
  size_t calls = at_least_one(query->calls), repeats = ours ? at_least_one(query->repeats) : 1;
  uint64_t seed = 0, digest = 0;

  double start = seconds_now();
  sqlite3 *db = query->visit ? cache_visit(asker->cache) : asker->cache->db;
  sqlite3_stmt *statement = sql_prepare(db, ours ? query->ours : query->plain);
  for (size_t repeat = 0; repeat < repeats; repeat++) {
    seed = asker->seed;
    digest = 0;
    for (size_t i = 0; i < calls; i++) digest += call(asker, statement, &seed);
  }
  sqlite3_finalize(statement);
  if (query->visit) sql_close(db);
  double seconds = seconds_now() - start;

  asker->seed = seed;
  asker->digest += digest;
  return seconds / (double)(calls * repeats);
}

static double ask_for_memory(void *asker) {
  int64_t before = sqlite3_memory_used();
  sqlite3_memory_highwater(true);
  ask(asker);
  return (double)(sqlite3_memory_highwater(false) - before);
}

static Score compare(Pair pair, const Query *query, double (*round)(void *), int rounds) {
  Asker ours = {.cache = pair.ours, .query = query}, plain = {.cache = pair.plain, .query = query};
  double medians[SIDES];
  race_many((Contender[]){{round, &ours}, {round, &plain}}, SIDES, rounds, medians);
  check_same_answers(ours.digest, plain.digest, query->ours);
  return (Score){medians[OURS], medians[PLAIN]};
}

Score race_query(Pair pair, Query query) {
  return compare(pair, &query, ask, query.takes_long ? long_rounds() : settings.form.rounds);
}

Score query_peak_memory(Pair pair, Query query) {
  query.visit = true;
  return compare(pair, &query, ask_for_memory, 1);
}

uint64_t query_digest(const Cache *cache, Query query) {
  Asker asker = {.cache = cache, .query = &query};
  ask(&asker);
  return asker.digest;
}

void check_same_answers(uint64_t ours, uint64_t peer, const char *subject) {
  if (ours != peer) fail("wrong answer: the two sides disagree on %s", subject);
  if (!ours) fail("nothing was returned by %s", subject);
}
