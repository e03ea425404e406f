/* A thread that repeats a job, and is safe to have in a process that forks. */
#ifndef TTLSTORE_WORKER_H
#define TTLSTORE_WORKER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

/* Returns the milliseconds to wait before it is run again. */
typedef int64_t WorkerJob(void *state);

typedef struct {
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  pid_t process;
  bool stopping;
  WorkerJob *job;
  void *state;
  int64_t wait_ms;
} Worker;

bool worker_start(Worker *worker, WorkerJob *job, void *state, int64_t first_wait_ms);
/* Waits for the job to end. In a forked child it does nothing. */
void worker_stop(Worker *worker);
/* This is false in a forked child, which must not take the lock. */
bool worker_is_here(const Worker *worker);

/* This lock guards state that the job shares with its owner. The job starts without it. */
void worker_lock(Worker *worker);
void worker_unlock(Worker *worker);

#endif
