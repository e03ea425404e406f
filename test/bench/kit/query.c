#include "query.h"

#include "data.h"

void check_same_answers(const uint64_t digests[SIDES], const char *sql) {
  if (digests[OURS] != digests[PEER]) fail("wrong answer: the two sides differ on %s", sql);
  if (!digests[OURS]) fail("wrong answer: neither side has a row for %s", sql);
}

typedef struct {
  Pair *pair;
  Query query;
  uint64_t seeds[SIDES], digests[SIDES];
} QueryRace;

static uint64_t ask(const Cache *cache, sqlite3_stmt *statement, bool past, uint64_t *seed) {
  Request request = {(uint32_t)random_below(seed, cache->model.keys), .now = cache->model.now};
  if (past) request.now -= (uint32_t)random_below(seed, request.now);
  cache_bind(cache, statement, &request);
  return sql_digest(statement);
}

static uint64_t ask_many(const Cache *cache, const char *sql, const Query *query, size_t calls,
                         uint64_t *seed) {
  size_t calls_a_connection = query->visit ? 1 : calls;
  uint64_t digest = 0;
  for (size_t done = 0; done < calls; done += calls_a_connection) {
    sqlite3 *db = query->visit ? sql_open(cache->path.text, cache->is_store) : cache->db;
    sqlite3_stmt *statement = sql_prepare(db, sql);
    for (size_t i = 0; i < calls_a_connection; i++)
      digest += ask(cache, statement, query->past, seed);
    sqlite3_finalize(statement);
    if (query->visit) sql_close(db);
  }
  return digest;
}

// Only the first calls of the store's turn have a counterpart, so its repeats draw on another seed.
static double query_turn(void *subject, Side side) {
  QueryRace *state = subject;
  const Query *query = &state->query;
  const Cache *cache = &state->pair->side[side];
  size_t calls = share_of_round(query->calls), extra = side == OURS ? calls * query->repeats : 0;
  double start = seconds_now();
  state->digests[side] += ask_many(cache, query->sql[side], query, calls, &state->seeds[side]);
  ask_many(cache, query->sql[side], query, extra, &(uint64_t){~state->seeds[side]});
  return (seconds_now() - start) / (double)(calls + extra);
}

Score query_race(Pair *pair, Query query) {
  QueryRace state = {pair, .query = query};
  // An untimed round warms the caches of the connection, the processor and the system.
  race(query_turn, &state, 1);
  Score score = race(query_turn, &state, settings.form.rounds);
  check_same_answers(state.digests, query.sql[OURS]);
  return score;
}

typedef struct {
  Pair *pair;
  Job job;
  uint64_t digests[SIDES];
} JobRace;

static double job_turn(void *subject, Side side) {
  JobRace *state = subject;
  const Job *job = &state->job;
  Cache *cache = &state->pair->side[side];
  uint32_t now = ++cache->model.now;
  sql_script(cache->db, job->before[side], now);
  double start = seconds_now();
  uint64_t digest = sql_script(cache->db, job->sql[side], now);
  double seconds = seconds_now() - start;
  state->digests[side] += job->check[side] ? sql_script(cache->db, job->check[side], now) : digest;
  return seconds;
}

Score job_race(Pair *pair, Job job) {
  JobRace state = {pair, .job = job};
  Score score = race(job_turn, &state, job.once ? 1 : settings.form.long_rounds);
  check_same_answers(state.digests, job.sql[OURS]);
  return score;
}
