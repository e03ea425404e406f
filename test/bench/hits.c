// How many requests a bounded store answers, when several processes take them in turn.
#include "kit/crowd.h"
#include "kit/data.h"
#include "kit/report.h"
#include "sections.h"

#include <arpa/inet.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PROCESSES = 16, CAPACITY = 1200, SYNTHETIC_REQUESTS = 100000, SYNTHETIC_KEYS = 20000 };

typedef struct {
  uint32_t *keys;
  size_t count, capacity;
} Trace;

static Trace read_trace(const char *path) {
  setenv("TRACE", path, true);
  FILE *input = command_start("xz -dc -- \"$TRACE\"");
  Trace trace = {.capacity = CAPACITY};
  size_t room = 0;
  for (uint32_t key; fread(&key, sizeof key, 1, input) == 1;) {
    if (trace.count == room) trace.keys = resize(trace.keys, (room = 2 * room + 1) * sizeof key);
    trace.keys[trace.count++] = ntohl(key);
  }
  command_finish(input);
  return trace;
}

static Trace synthetic_trace(void) {
  size_t count = scaled(SYNTHETIC_REQUESTS);
  Trace trace = {resize(NULL, count * sizeof(uint32_t)), count, scaled(CAPACITY)};
  Zipf zipf = zipf_create(scaled(SYNTHETIC_KEYS), 1);
  uint64_t seed = 0;
  for (size_t i = 0; i < count; i++) trace.keys[i] = (uint32_t)zipf_draw(&zipf, &seed);
  zipf_destroy(&zipf);
  return trace;
}

// The keys are kept with the most recently used first.
static size_t exact_lru_hits(Trace trace) {
  uint32_t held[CAPACITY + 1];
  size_t count = 0, hits = 0;
  for (size_t i = 0; i < trace.count; i++) {
    size_t place = 0;
    while (place < count && held[place] != trace.keys[i]) place++;
    if (place < count)
      hits++;
    else if (count < trace.capacity)
      count++;
    memmove(held + 1, held, place * sizeof *held);
    held[0] = trace.keys[i];
  }
  return hits;
}

// The processes pass a byte round a ring of pipes, so the requests keep the order of the trace.
typedef struct {
  Trace trace;
  Cache cache;
  size_t processes;
  int pipes[MAX_PROCESSES][2];
} Ring;

static size_t take_requests(void *subject, size_t index) {
  const Ring *ring = subject;
  const Cache *cache = &ring->cache;
  size_t next = (index + 1) % ring->processes, hits = 0;
  // Each pipe is left with one writer, so the failure of one process ends them all.
  for (size_t i = 0; i < ring->processes; i++)
    if (i != next) close(ring->pipes[i][1]);
  sqlite3 *db = cache_connect(cache);
  sqlite3_stmt *get = sql_prepare(db, cache->dialect.get);
  sqlite3_stmt *set = sql_prepare(db, cache->dialect.set);
  for (size_t i = index; i < ring->trace.count; i += ring->processes) {
    if (i && read(ring->pipes[index][0], &(char){0}, 1) != 1) fail("another process has failed");
    Request request = {ring->trace.keys[i], (uint32_t)i + 1, .version = 1};
    uint64_t word = cache_call(cache, get, &request);
    if (word)
      request_check(&request, word);
    else
      cache_call(cache, set, &request);
    hits += word != 0;
    if (write(ring->pipes[next][1], "", 1) != 1) fail("cannot reach the next process");
  }
  sqlite3_finalize(get);
  sqlite3_finalize(set);
  sql_close(db);
  return hits;
}

static void replay(Trace trace, size_t processes) {
  Layout layout = {.max_keys = trace.capacity, .default_pragmas = true};
  Ring ring = {trace, cache_create(true, layout), .processes = processes};
  cache_disconnect(&ring.cache);
  for (size_t i = 0; i < processes; i++)
    if (pipe(ring.pipes[i]) != 0) fail("cannot make a pipe");
  Crowd crowd = crowd_start(take_requests, &ring, processes);
  for (size_t i = 0; i < processes; i++) {
    close(ring.pipes[i][0]);
    close(ring.pipes[i][1]);
  }
  report((Score){{(double)crowd_wait(crowd).total, (double)exact_lru_hits(trace)}}, HITS);
  cache_destroy(&ring.cache);
  free(trace.keys);
}

static void measure(size_t processes) {
  if (!column(text_of("%zu process%s", processes, processes > 1 ? "es" : ""))) return;
  const char *pattern = variable("TRACES", NULL);
  if (!pattern) {
    if (row("a synthetic Zipf trace")) replay(synthetic_trace(), processes);
    return;
  }
  glob_t paths;
  if (glob(pattern, 0, NULL, &paths) != 0) fail("no file matches TRACES=%s", pattern);
  for (size_t i = 0; i < paths.gl_pathc; i++) {
    const char *path = paths.gl_pathv[i], *slash = strrchr(path, '/');
    if (row(text_of("`%s`", slash ? slash + 1 : path).text)) replay(read_trace(path), processes);
  }
  globfree(&paths);
}

void section_hits(void) {
  measure(1);
  measure(4);
  measure(MAX_PROCESSES);
}
