#include "drill.h"

#include <math.h>
#include <stdlib.h>

enum { READ_BACK_KEYS = 500 };

// A plain table caches pages, so reading one key in so many touches them all.
enum { PLAIN_WARMING_STEP = 16 };

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

// A statement is prepared at its first use, so that a short visit pays only for what it runs.
typedef struct {
  const Cache *cache;
  sqlite3 *db;
  const char *get_sql;
  sqlite3_stmt *set, *get;
} Client;

static void send(Client *client, const Request *request) {
  sqlite3_stmt **statement = request->is_set ? &client->set : &client->get;
  if (!*statement)
    *statement =
        sql_prepare(client->db, request->is_set ? client->cache->dialect.set : client->get_sql);
  uint64_t word = cache_call(client->cache, *statement, request);
  if (!request->is_set) request_check(request, word);
}

static void client_finish(Client *client) {
  sqlite3_finalize(client->set);
  sqlite3_finalize(client->get);
}

static void send_batch(Client *client, const Drill *drill, const Request *requests, size_t count) {
  if (drill->batch) sql_exec(client->db, "BEGIN IMMEDIATE");
  for (size_t i = 0; i < count; i++) send(client, &requests[i]);
  if (!client->cache->is_store) sql_script(client->db, drill->clean_up, requests[count - 1].now);
  if (drill->batch) sql_exec(client->db, "COMMIT");
}

double drill_carry_out(const Cache *cache, sqlite3 *db, const Drill *drill, Plan plan) {
  const Dialect *dialect = &cache->dialect;
  Client client = {cache, db, .get_sql = drill->through_table ? dialect->select : dialect->get};
  size_t step = drill->batch ? drill->batch : 1;
  double slowest = 0;
  for (size_t done = 0; done < plan.count; done += step) {
    bool is_timed = plan.requests[done].is_set && !cache->layout.temp;
    double start = is_timed ? seconds_now() : 0;
    send_batch(&client, drill, plan.requests + done, smaller(step, plan.count - done));
    if (is_timed) slowest = fmax(slowest, seconds_now() - start);
  }
  client_finish(&client);
  return slowest;
}

static void carry_out_on_visits(const Cache *cache, const Drill *drill, Plan plan) {
  for (size_t done = 0; done < plan.count; done += drill->visit) {
    sqlite3 *db = sql_open(cache->path.text, cache->is_store);
    if (drill->mix.percent_sets) sql_exec(db, "PRAGMA synchronous = NORMAL");
    drill_carry_out(cache, db, drill, (Plan){plan.requests + done, drill->visit});
    sql_close(db);
  }
}

static void get_now(Client *client, size_t key) {
  Request get = model_get(&client->cache->model, (uint32_t)key);
  send(client, &get);
}

void drill_read_back(const Cache *cache, Plan plan) {
  Client client = {cache, cache->db, .get_sql = cache->dialect.select};
  for (size_t i = 0; i < plan.count; i += 1 + plan.count / READ_BACK_KEYS)
    if (plan.requests[i].is_set) get_now(&client, plan.requests[i].key);
  client_finish(&client);
}

void drill_warm(Pair *pair) {
  for (Cache *cache = pair->side; cache < pair->side + SIDES; cache++) {
    Client client = {cache, cache->db, .get_sql = cache->dialect.get};
    size_t step = cache->is_store ? 1 : PLAIN_WARMING_STEP;
    for (size_t key = 0; key < cache->model.keys; key += step) get_now(&client, key);
    client_finish(&client);
  }
}

// Only whole batches and visits are made, or the side with fewer requests would pay for more of
// them in proportion.
static double run(Cache *cache, sqlite3 *db, const Drill *drill, size_t requests, double *slowest) {
  size_t unit = drill->visit ? drill->visit : drill->batch ? drill->batch : 1;
  Plan plan = model_plan(&cache->model, drill->mix, (requests + unit - 1) / unit * unit);
  double start = seconds_now();
  if (drill->visit)
    carry_out_on_visits(cache, drill, plan);
  else
    *slowest = fmax(*slowest, drill_carry_out(cache, db, drill, plan));
  double seconds = seconds_now() - start;
  drill_read_back(cache, plan);
  free(plan.requests);
  return seconds / (double)plan.count;
}

double drill_run(Cache *cache, sqlite3 *db, Drill drill, size_t requests) {
  return run(cache, db, &drill, requests, &(double){0});
}

typedef struct {
  Pair *pair;
  Drill drill;
  Score slowest;
} DrillRace;

static double take_turn(void *subject, Side side) {
  DrillRace *state = subject;
  Cache *cache = &state->pair->side[side];
  return run(cache, cache->db, &state->drill, share_of_round(state->drill.requests[side]),
             &state->slowest.side[side]);
}

Timing drill_race(Pair *pair, Drill drill) {
  for (Side side = 0; drill.warms_up && side < SIDES; side++)
    drill_run(&pair->side[side], pair->side[side].db, drill, scaled(drill.requests[side] / 2));
  DrillRace state = {pair, .drill = drill};
  Score mean = race(take_turn, &state, settings.form.rounds);
  return (Timing){mean, state.slowest};
}
