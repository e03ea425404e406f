/* A host that interrupts, or whose authorizer refuses a shadow table, in every scene. */
#include "kit/sweep.h"

static int interrupt(void *unused) {
  (void)unused;
  return fault_strikes();
}

static int authorize(void *unused, int action, const char *table, const char *column,
                     const char *schema, const char *trigger) {
  (void)unused, (void)action, (void)column, (void)schema, (void)trigger;
  return table && strstr(table, "_data") && fault_strikes() ? SQLITE_DENY : SQLITE_OK;
}

static void watch_progress(sqlite3 *db) {
  sqlite3_progress_handler(db, 1, interrupt, NULL);
}

static void set_authorizer(sqlite3 *db) {
  sqlite3_set_authorizer(db, authorize, NULL);
}

void run_fixture(void) {
  int64_t samples = short_or_long(1, 50);
  sweep(&(Fault){"an interrupt", SQLITE_INTERRUPT, IN_TEMP | IN_MEMORY, samples, watch_progress,
                 NULL});
  sweep(&(Fault){"a refusal", SQLITE_AUTH, IN_TEMP | IN_MEMORY, samples, set_authorizer, NULL});
}
