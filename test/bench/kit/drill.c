#include "drill.h"

#include <stdlib.h>

enum { READ_BACK_KEYS = 500 };

static void send(const Cache *cache, sqlite3_stmt *statement, const Request *request) {
  uint64_t word = cache_call(cache, statement, request);
  if (!request->is_set) model_check(request, word);
}

static void send_on_visit(const Cache *cache, Route route, const Request *request) {
  sqlite3 *db = cache_visit(cache);
  if (request->is_set) sql_exec(db, "PRAGMA synchronous = NORMAL");
  const Dialect *dialect = cache->dialect;
  sqlite3_stmt *statement = sql_prepare(db, (request->is_set ? dialect->set : dialect->get)[route]);
  send(cache, statement, request);
  sqlite3_finalize(statement);
  sql_close(db);
}

static void send_all(const Drill *drill, const Request *request, const Request *end) {
  const Cache *cache = drill->cache;
  for (; request < end; request++) {
    if (drill->visit)
      send_on_visit(cache, drill->route, request);
    else
      send(cache, (request->is_set ? cache->set : cache->get)[drill->route], request);
  }
}

void drill_carry_out(const Drill *drill, Plan plan) {
  const Cache *cache = drill->cache;
  bool cleans_up = drill->clean_up && cache->side == PLAIN;
  sqlite3_stmt *clean_up = cleans_up ? sql_prepare(cache->db, drill->clean_up) : NULL;
  size_t step = drill->batch ? drill->batch : drill->latencies ? 1 : plan.count;

  for (size_t done = 0; done < plan.count; done += step) {
    const Request *first = plan.requests + done;
    const Request *end = plan.requests + (done + step < plan.count ? done + step : plan.count);
    double start = drill->latencies ? seconds_now() : 0;
    if (drill->batch) cache_call(cache, cache->begin, first);
    send_all(drill, first, end);
    if (clean_up) cache_call(cache, clean_up, end - 1);
    if (drill->batch) cache_call(cache, cache->commit, first);
    if (drill->latencies) samples_add(drill->latencies, seconds_now() - start);
  }
  sqlite3_finalize(clean_up);
}

void drill_read_back(const Cache *cache, Plan plan) {
  for (size_t i = 0; i < plan.count; i += 1 + plan.count / READ_BACK_KEYS) {
    if (!plan.requests[i].is_set) continue;
    Request get = model_get(&cache->model, plan.requests[i].key);
    send(cache, cache->get[BY_TABLE], &get);
  }
}

double drill_run(Drill drill) {
  Plan plan = model_plan(&drill.cache->model, drill.mix);
  double start = seconds_now();
  drill_carry_out(&drill, plan);
  double seconds = seconds_now() - start;
  drill_read_back(drill.cache, plan);
  free(plan.requests);
  return seconds / (double)plan.count;
}

static double drill_round(void *drill) {
  return drill_run(*(Drill *)drill);
}

Contender drill_contender(Drill *drill) {
  return (Contender){drill_round, drill};
}

Score race_drills(Drill ours, Drill peer) {
  return race(drill_contender(&ours), drill_contender(&peer));
}
