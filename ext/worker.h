/* A thread that repeats a job, and is safe to have in a process that forks. */
#ifndef TTLSTORE_WORKER_H
#define TTLSTORE_WORKER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

/* Returns the milliseconds to wait before it is run again. */
typedef int64_t Job(void *state);

typedef struct {
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  pid_t process;
  bool stopping;
  Job *job;
  void *state;
  int64_t wait_ms;
} Worker;

bool worker_start(Worker *worker, Job *job, void *state, int64_t first_wait_ms);
/* Waits for the job to end. In a forked child it does nothing. */
void worker_stop(Worker *worker);
/* False in a forked child, which must not take the lock. */
bool worker_is_here(const Worker *worker);

/* For state that the job shares with the worker's owner. It is free while the job runs. */
void worker_lock(Worker *worker);
void worker_unlock(Worker *worker);

#endif
