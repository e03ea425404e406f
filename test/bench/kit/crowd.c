#include "crowd.h"

#include "run.h"

#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  double start, end, bytes;
  size_t result;
} Account;

_Noreturn static void work_and_exit(Work *work, void *subject, size_t index, int accounts) {
  sqlite3_memory_highwater(true);
  Account account = {.start = seconds_now()};
  account.result = work(subject, index);
  account.end = seconds_now();
  account.bytes = (double)sqlite3_memory_highwater(false);
  _exit(write(accounts, &account, sizeof account) == sizeof account ? EXIT_SUCCESS : EXIT_FAILURE);
}

Crowd crowd_start(Work *work, void *subject, size_t processes) {
  int accounts[2];
  if (pipe(accounts) != 0) fail("cannot make a pipe");
  fflush(NULL);
  for (size_t i = 0; i < processes; i++) {
    pid_t child = fork();
    if (child < 0) fail("cannot fork");
    if (child == 0) work_and_exit(work, subject, i, accounts[1]);
  }
  close(accounts[1]);
  return (Crowd){processes, accounts[0]};
}

Outcome crowd_wait(Crowd crowd) {
  Outcome outcome = {0};
  double start = INFINITY, end = 0;
  for (size_t i = 0; i < crowd.processes; i++) {
    Account account;
    if (read(crowd.accounts, &account, sizeof account) != sizeof account)
      fail("a process has failed");
    start = fmin(start, account.start);
    end = fmax(end, account.end);
    outcome.bytes = fmax(outcome.bytes, account.bytes);
    outcome.total += account.result;
  }
  close(crowd.accounts);
  for (size_t i = 0; i < crowd.processes; i++) wait(NULL);
  outcome.seconds = end - start;
  return outcome;
}
