// Several processes on one file.
#include "sections.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_WORKERS = 8 };

// A worker and the benchmark exchange one byte each for: ready, go, done, stop.
typedef struct {
  pid_t pid;
  int socket;
  Plan plan;
} Worker;

typedef struct {
  Cache *cache;
  size_t workers;
} Crowd;

static void tell(int socket) {
  if (write(socket, "", 1) != 1) fail("cannot reach another process: %s", strerror(errno));
}

static void await(int socket) {
  char byte;
  if (read(socket, &byte, 1) != 1) fail("another process has failed");
}

static bool was_told(int socket) {
  return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 0) != 0;
}

// Counting loads the whole store, or the whole index, before the timer starts.
static void connect_warm(Cache *cache) {
  cache_connect(cache);
  cache_check_count(cache, cache->model.keys);
}

_Noreturn static void work(Cache *cache, Plan plan, int socket, bool until_stopped) {
  connect_warm(cache);
  tell(socket);
  await(socket);
  do drill_carry_out(&(Drill){cache, .route = BY_FUNCTION}, plan);
  while (until_stopped && !was_told(socket));
  tell(socket);
  await(socket);
  cache_disconnect(cache);
  _exit(EXIT_SUCCESS);
}

static Worker worker_start(Cache *cache, Mix mix, bool until_stopped) {
  int sockets[2];
  Plan plan = model_plan(&cache->model, mix);
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0) fail("socketpair: %s", strerror(errno));
  fflush(NULL);
  pid_t pid = fork();
  if (pid < 0) fail("fork: %s", strerror(errno));
  close(sockets[pid == 0 ? 0 : 1]);
  if (pid == 0) work(cache, plan, sockets[1], until_stopped);
  await(sockets[0]);
  return (Worker){pid, sockets[0], plan};
}

// The cache must be connected, to read back what the worker wrote.
static void worker_stop(const Cache *cache, Worker worker) {
  tell(worker.socket);
  if (program_wait(worker.pid) != 0) fail("a worker has failed");
  close(worker.socket);
  drill_read_back(cache, worker.plan);
  free(worker.plan.requests);
}

// Each process keeps to keys of its own, so that the right answer to every get is known.
static Mix share(const Cache *cache, size_t index, size_t shares, size_t sets, size_t gets) {
  size_t span = cache->model.keys / shares;
  return (Mix){.sets = sets, .gets = gets, .first = index * span, .span = span};
}

static double work_together(void *subject) {
  const Crowd *crowd = subject;
  Cache *cache = crowd->cache;
  size_t count = crowd->workers, sets = scaled(6000 / count), gets = 9 * sets;
  Worker workers[MAX_WORKERS];
  for (size_t i = 0; i < count; i++)
    workers[i] = worker_start(cache, share(cache, i, count, sets, gets), false);

  double start = seconds_now();
  for (size_t i = 0; i < count; i++) tell(workers[i].socket);
  for (size_t i = 0; i < count; i++) await(workers[i].socket);
  double seconds = seconds_now() - start;

  cache_connect(cache);
  for (size_t i = 0; i < count; i++) worker_stop(cache, workers[i]);
  cache_disconnect(cache);
  return seconds / (double)(count * (sets + gets));
}

static double read_beside_writer(void *subject) {
  Cache *cache = subject;
  Worker writer = worker_start(cache, share(cache, 0, 2, scaled(1000), 0), true);
  connect_warm(cache);
  tell(writer.socket);
  double seconds =
      drill_run((Drill){cache, share(cache, 1, 2, 0, scaled(100000)), .route = BY_FUNCTION});
  worker_stop(cache, writer);
  cache_disconnect(cache);
  return seconds;
}

static void run(void) {
  static const size_t CROWDS[] = {1, 2, MAX_WORKERS, 0};
  Pair pair = pair_create_aged((Layout){.wall_clock = true}, scaled(100000));
  Text keys = amount(pair.ours->model.keys);
  cache_disconnect(pair.ours);
  cache_disconnect(pair.plain);
  for (const size_t *workers = CROWDS; *workers; workers++) {
    Crowd ours = {pair.ours, *workers}, plain = {pair.plain, *workers};
    Score score = race((Contender){work_together, &ours}, (Contender){work_together, &plain});
    report((Row){.score = score}, "%zu at once, 90%% get and 10%% set, %s keys", *workers,
           keys.text);
  }
  Score score =
      race((Contender){read_beside_writer, pair.ours}, (Contender){read_beside_writer, pair.plain});
  report((Row){.score = score}, "`ttl_get` beside a busy writer, %s keys", keys.text);
  pair_destroy(pair);
}

const Section PROCESSES_SECTION = {
    "processes",
    "Several processes",
    "One file with `clock=wall`, in autocommit, with a busy timeout. Times are the elapsed time\n"
    "over the requests of all processes. The busy writer commits as fast as its side allows.",
    run,
};
