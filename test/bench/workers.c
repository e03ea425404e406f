// An application's whole life: several processes share one file, with default settings.
#include "kit/crowd.h"
#include "kit/drill.h"
#include "kit/report.h"
#include "sections.h"

#include <math.h>
#include <stdlib.h>

enum { WORKERS = 4, VALUE_SIZE = 273, PERCENT_SETS = 10 };

// All the workers together make so many requests in a round.
enum { C_REQUESTS = 600000, PYTHON_REQUESTS = 200000 };

#define TIME "time for each request"
#define MEMORY "memory of each process"

typedef struct {
  Pair pair;
  Score bytes;
  const Cache *cache;
  Plan plans[WORKERS];
} Application;

// Every worker reads all keys, but each key has one writer, so that its last value is known.
static void deal(Plan plan, Plan plans[WORKERS]) {
  for (size_t i = 0; i < WORKERS; i++)
    plans[i] = (Plan){resize(NULL, plan.count * sizeof(Request)), 0};
  for (size_t i = 0; i < plan.count; i++) {
    Request request = plan.requests[i];
    size_t writer = request.key % WORKERS, worker = request.is_set ? writer : i % WORKERS;
    request.any_version = worker != writer;
    plans[worker].requests[plans[worker].count++] = request;
  }
}

static size_t work(void *subject, size_t index) {
  const Application *application = subject;
  sqlite3 *db = cache_connect(application->cache);
  drill_carry_out(application->cache, db, &(Drill){0}, application->plans[index]);
  sql_close(db);
  return application->plans[index].count;
}

static double live_once(void *subject, Side side) {
  Application *application = subject;
  Cache *cache = &application->pair.side[side];
  Plan plan = model_plan(&cache->model, (Mix){ZIPF, PERCENT_SETS}, scaled(C_REQUESTS));
  deal(plan, application->plans);
  application->cache = cache;
  Outcome outcome = crowd_wait(crowd_start(work, application, WORKERS));
  application->bytes.side[side] = fmax(application->bytes.side[side], outcome.bytes);

  cache->db = cache_connect(cache);
  drill_read_back(cache, plan);
  cache_disconnect(cache);
  for (size_t i = 0; i < WORKERS; i++) free(application->plans[i].requests);
  free(plan.requests);
  return outcome.seconds / (double)outcome.total;
}

static void measure_c(void) {
  if (!column(text_of("C, beside the plain table")) || !row(TIME)) return;
  Layout layout = {LARGE, .value_bytes = VALUE_SIZE, .wall_clock = true, .default_pragmas = true};
  Application application = {.pair = pair_create(layout)};
  for (Side side = 0; side < SIDES; side++) cache_disconnect(&application.pair.side[side]);
  report(race(live_once, &application, settings.form.long_rounds), SECONDS);
  report_also(MEMORY, application.bytes, BYTES);
  pair_destroy(&application.pair);
}

static Score read_score(FILE *output) {
  Score score;
  if (fscanf(output, "%lf %lf", &score.side[OURS], &score.side[PEER]) != 2)
    fail("the comparison with diskcache has failed");
  return score;
}

// The package expects the library beside its own files, and the metadata of an installed package.
static const char STAGE_PACKAGE[] = "cp -R ext/python/sqlite_ttlstore \"$SCRATCH\" &&"
                                    " cp \"$LIBRARY\" \"$SCRATCH/sqlite_ttlstore/ttlstore.so\" &&"
                                    " echo 'Version: 0' >\"$SCRATCH/sqlite_ttlstore.egg-info\"";

// Debian's Python is the one that sees Debian's diskcache.
static void measure_python(void) {
  if (!column(text_of("Python, beside diskcache")) || !row(TIME)) return;
  setenv("LIBRARY", settings.library, true);
  command_finish(command_start(STAGE_PACKAGE));
  Text command = text_of("PYTHONPATH=\"$SCRATCH\" \"${PYTHON:-/usr/bin/python3}\""
                         " test/bench/workers.py \"$SCRATCH\" %zu %zu %d",
                         LARGE, scaled(PYTHON_REQUESTS), settings.form.long_rounds);
  FILE *output = command_start(command.text);
  Score seconds = read_score(output), bytes = read_score(output);
  command_finish(output);
  report(seconds, SECONDS);
  report_also(MEMORY, bytes, BYTES);
}

void section_workers(void) {
  measure_c();
  measure_python();
}
