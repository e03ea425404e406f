// Synthetic workloads, generated from the statistics that Twitter published for three of its
// production caches (twitter/cache-trace, March 2020, CC BY 4.0).
#include "sections.h"

#include <stdlib.h>

typedef enum { GET, SET, ADD, SWAP, INCR, OPERATIONS } Operation;

// The clock counts milliseconds.
enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
enum { MS_A_REQUEST = 10, REQUESTS_A_CLEAN_UP = 1000, TTL_CLASSES = 3, OLD_VALUE = 5 };

// The first of each list of percentages takes what the published ones leave over.
typedef struct {
  const char *label;
  Layout layout;
  double zipf;
  size_t operation_percents[OPERATIONS], ttl_percents[TTL_CLASSES];
  int64_t ttls[TTL_CLASSES];
} Shape;

static const Shape SHAPES[] = {
    {"cluster 52: 94% get, add, swap; 273-byte values",
     {.key_bytes = 20, .value_bytes = 273},
     1.21,
     {[GET] = 94, [ADD] = 4, [SWAP] = 2},
     {66, 27, 7},
     {DAY, 14 * DAY, 12 * HOUR}},
    {"cluster 22: 72% get, incr, set; counters",
     {.key_bytes = 54, .integer_values = true},
     0.76,
     {[GET] = 72, [INCR] = 18, [SET] = 10},
     {86, 11, 3},
     {DAY, HOUR, 30 * MINUTE}},
    {"cluster 12: 80% set, get; 1,030-byte values",
     {.key_bytes = 44, .value_bytes = 1030},
     0.30,
     {[GET] = 20, [SET] = 80},
     {100},
     {300 * SECOND}},
    {0},
};

static const char *const WRITES[SIDES][OPERATIONS] = {
    {[ADD] = "INSERT OR IGNORE INTO cache(key, now, value, ttl) VALUES (?1, ?2, ?3, ?4)",
     [SWAP] = "UPDATE cache SET value = ?3 WHERE key = ?1 AND now = ?2 AND value = ?5",
     [INCR] = "SELECT ttl_incr(?1, 1, ?2, ?4, 'cache')"},
    {[ADD] = "INSERT INTO cache(key, value, expires) VALUES (?1, ?3, ?2 + ?4) ON CONFLICT DO UPDATE"
             " SET value = ?3, expires = excluded.expires WHERE expires <= ?2",
     [SWAP] = "UPDATE cache SET value = ?3 WHERE key = ?1 AND expires > ?2 AND value = ?5",
     [INCR] = "INSERT INTO cache(key, value, expires) VALUES (?1, 1, ?2 + ?4) ON CONFLICT DO UPDATE"
              " SET value = iif(expires > ?2, value + 1, 1),"
              "     expires = iif(expires > ?2, expires, excluded.expires) RETURNING value"},
};

typedef struct {
  const Shape *shape;
  const Zipf *zipf;
  Cache *cache;
  sqlite3_stmt *writes[OPERATIONS], *clean_up;
  uint64_t seed, answers;
  int64_t now;
} Client;

typedef struct {
  Operation operation;
  Request request;
} Step;

static size_t draw_class(const size_t *percents, uint64_t *seed) {
  size_t index = 0;
  for (size_t rest = random_below(seed, 100); rest >= percents[index]; index++)
    rest -= percents[index];
  return index;
}

static Request draw_request(Client *client, size_t key) {
  const Shape *shape = client->shape;
  int64_t ttl = shape->ttls[draw_class(shape->ttl_percents, &client->seed)];
  return (Request){.key = (uint32_t)key, .now = client->now, .word = client->seed | 1, .ttl = ttl};
}

// Every key starts somewhere within its life.
static void preload(Client *client) {
  const Cache *cache = client->cache;
  sql_exec(cache->db, "BEGIN");
  for (size_t key = 0; key < client->zipf->count; key++) {
    Request request = draw_request(client, key);
    request.ttl = 1 + (int64_t)random_below(&client->seed, (size_t)request.ttl);
    cache_call(cache, cache->set[BY_TABLE], &request);
  }
  sql_exec(cache->db, "COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
}

static Client client_create(const Shape *shape, const Zipf *zipf, Side side) {
  Client client = {.shape = shape, .zipf = zipf, .cache = cache_create(side, shape->layout)};
  for (Operation write = ADD; write < OPERATIONS; write++)
    client.writes[write] = sql_prepare(client.cache->db, WRITES[side][write]);
  if (side == PLAIN) client.clean_up = sql_prepare(client.cache->db, PLAIN_CLEAN_UP);
  preload(&client);
  return client;
}

static void client_destroy(Client *client) {
  for (Operation write = ADD; write < OPERATIONS; write++) sqlite3_finalize(client->writes[write]);
  sqlite3_finalize(client->clean_up);
  cache_destroy(client->cache);
}

static uint64_t perform(const Client *client, const Step *step) {
  const Cache *cache = client->cache;
  const Request *request = &step->request;
  sqlite3_stmt *write = client->writes[step->operation];
  if (step->operation == GET) return cache_call(cache, cache->get[BY_FUNCTION], request);
  if (step->operation == SET) return cache_call(cache, cache->set[BY_TABLE], request);
  if (step->operation == INCR) return cache_call(cache, write, request);
  if (step->operation == SWAP) {
    size_t bytes = cache->layout.value_bytes;
    const void *old = value_of(cache_call(cache, cache->get[BY_FUNCTION], request), bytes);
    sqlite3_bind_blob(write, OLD_VALUE, old, (int)bytes, SQLITE_TRANSIENT);
  }
  cache_call(cache, write, request);
  return (uint64_t)sqlite3_changes(cache->db);
}

static double serve(void *subject) {
  Client *client = subject;
  size_t count = scaled(10000);
  Step *steps = resize(NULL, count * sizeof *steps);
  for (size_t i = 0; i < count; i++, client->now += MS_A_REQUEST) {
    steps[i].operation = (Operation)draw_class(client->shape->operation_percents, &client->seed);
    steps[i].request = draw_request(client, zipf_draw(client->zipf, &client->seed));
  }

  double start = seconds_now();
  for (size_t i = 0; i < count; i++) {
    client->answers = scramble(client->answers + perform(client, &steps[i]));
    if (client->clean_up && i % REQUESTS_A_CLEAN_UP == 0)
      cache_call(client->cache, client->clean_up, &steps[i].request);
  }
  double seconds = seconds_now() - start;
  free(steps);
  return seconds / (double)count;
}

static void run(void) {
  for (const Shape *shape = SHAPES; shape->label; shape++) {
    Zipf zipf = zipf_create(scaled(100000), shape->zipf);
    Client ours = client_create(shape, &zipf, OURS), plain = client_create(shape, &zipf, PLAIN);
    Score score = race((Contender){serve, &ours}, (Contender){serve, &plain});
    check_same_answers(ours.answers, plain.answers, shape->label);
    report((Row){.score = score}, "%s, %s keys", shape->label, amount(zipf.count).text);
    client_destroy(&ours);
    client_destroy(&plain);
    zipf_destroy(&zipf);
  }
}

const Section SHAPES_SECTION = {
    "shapes",
    "Synthetic workloads",
    "Generated from the key sizes, value sizes, operations, ttls and Zipf exponents that Twitter\n"
    "published for three production caches (twitter/cache-trace, CC BY 4.0). In a file, in\n"
    "autocommit, at 100 requests a simulated second. The plain table deletes its expired rows\n"
    "every 1,000 requests.",
    run,
};
