/*
 * A sweep runs each scene again and again, with a fault at the 1st, 2nd, ... chance for one. Each
 * time the statement must give its usual answer or the fault's error, the database must be as it
 * was before or would be after, memory must agree with storage, and nothing may leak.
 */
#ifndef KIT_SWEEP_H
#define KIT_SWEEP_H

#include "fixture.h"

typedef enum { IN_TEMP = 1, IN_MEMORY = 2, IN_FILE = 4, IN_WAL_FILE = 8 } Place;

typedef struct {
  const char *name;
  int code;
  unsigned places;
  /* The chances to try in each setting, or 0 for all. $SAMPLES overrides it. */
  int64_t samples;
  void (*configure)(sqlite3 *db);
  /* For a fault that does not go through fault_strikes(): sets it up, or removes it for 0. */
  void (*limit)(sqlite3 *db, int64_t chance);
} Fault;

void sweep(const Fault *fault);

/* Hooks call this at each chance to fail. */
bool fault_strikes(void);
/* Strikes at that chance, counting from 1, and if `lasting` at every later one. */
void fault_arm(int64_t chance, bool lasting);
/* Returns the chances that there have been. */
int64_t fault_disarm(void);

#endif
