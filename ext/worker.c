#include "worker.h"

#include <signal.h>
#include <time.h>

#define WORKER_LONGEST_WAIT_MS (INT64_C(365) * 86400000)

/* A wait by the system's clock would stretch when that steps back. */
#ifdef __linux__
#define WORKER_WAIT_CLOCK CLOCK_MONOTONIC
#else
#define WORKER_WAIT_CLOCK CLOCK_REALTIME
#endif

/* fork() waits at this gate until no job is running. Otherwise the child could be born with one of
 * SQLite's mutexes or file locks held by a thread that it does not have. Fork handlers take no
 * argument, so this is the one thing in the extension that connections share; it holds no data. */
static pthread_mutex_t worker_fork_gate = PTHREAD_MUTEX_INITIALIZER;

static void worker_close_gate(void) {
  pthread_mutex_lock(&worker_fork_gate);
}

static void worker_open_gate(void) {
  pthread_mutex_unlock(&worker_fork_gate);
}

/* The caller holds the lock. This returns false once the worker is told to stop. */
static bool worker_wait_for_turn(Worker *worker) {
  struct timespec until;
  clock_gettime(WORKER_WAIT_CLOCK, &until);
  int64_t ms = worker->wait_ms < WORKER_LONGEST_WAIT_MS ? worker->wait_ms : WORKER_LONGEST_WAIT_MS;
  int64_t nanoseconds = until.tv_nsec + ms % 1000 * 1000000;
  until.tv_sec += (time_t)(ms / 1000 + nanoseconds / 1000000000);
  until.tv_nsec = (long)(nanoseconds % 1000000000);
  while (!worker->stopping && !pthread_cond_timedwait(&worker->wake, &worker->lock, &until))
    continue;
  return !worker->stopping;
}

static void *worker_main(void *state) {
  Worker *worker = state;
  worker_lock(worker);
  while (worker_wait_for_turn(worker)) {
    worker_unlock(worker);
    worker_close_gate();
    worker->wait_ms = worker->job(worker->state);
    worker_open_gate();
    worker_lock(worker);
  }
  worker_unlock(worker);
  return NULL;
}

#ifdef _WIN32
static bool worker_start_thread(Worker *worker) {
  return !pthread_create(&worker->thread, NULL, worker_main, worker);
}
#else
static void worker_guard_forks(void) {
  pthread_atfork(worker_close_gate, worker_open_gate, worker_open_gate);
}

/* The thread starts with all signals blocked, so that the host's handlers never run on it. */
static bool worker_start_thread(Worker *worker) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, worker_guard_forks);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool started = !pthread_create(&worker->thread, NULL, worker_main, worker);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return started;
}
#endif

static void worker_destroy(Worker *worker) {
  pthread_cond_destroy(&worker->wake);
  pthread_mutex_destroy(&worker->lock);
}

bool worker_start(Worker *worker, WorkerJob *job, void *state, int64_t first_wait_ms) {
  *worker = (Worker){.process = getpid(), .job = job, .state = state, .wait_ms = first_wait_ms};
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
#ifdef __linux__
  pthread_condattr_setclock(&attributes, WORKER_WAIT_CLOCK);
#endif
  pthread_cond_init(&worker->wake, &attributes);
  pthread_condattr_destroy(&attributes);
  pthread_mutex_init(&worker->lock, NULL);
  if (worker_start_thread(worker)) return true;
  worker_destroy(worker);
  return false;
}

bool worker_is_here(const Worker *worker) {
  return worker->process == getpid();
}

void worker_stop(Worker *worker) {
  if (!worker_is_here(worker)) return;
  worker_lock(worker);
  worker->stopping = true;
  pthread_cond_signal(&worker->wake);
  worker_unlock(worker);
  pthread_join(worker->thread, NULL);
  worker_destroy(worker);
}

void worker_lock(Worker *worker) {
  pthread_mutex_lock(&worker->lock);
}

void worker_unlock(Worker *worker) {
  pthread_mutex_unlock(&worker->lock);
}
