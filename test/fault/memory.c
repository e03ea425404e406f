/* Running out of memory: in every scene, and while the extension loads. */
#include "kit/sweep.h"

static sqlite3_mem_methods real;

static void *failing_malloc(int size) {
  return fault_strikes() ? NULL : real.xMalloc(size);
}

static void *failing_realloc(void *block, int size) {
  return fault_strikes() ? NULL : real.xRealloc(block, size);
}

/* A load that failed may be tried again. False once the load has fewer allocations than that. */
static bool fail_loading(int64_t chance, bool lasting, bool again) {
  sqlite3 *db = again ? open_database(":memory:") : open_plain(":memory:");
  fault_arm(chance, lasting);
  int code = load_library(db);
  bool struck = fault_disarm() >= chance;
  if (code) code = load_library(db);
  check(!code, "cannot load after allocation %lld failed", (long long)chance);
  expect(ask(db, "SELECT ttl_set(1, 2, 3); SELECT value FROM ttlstore"), "NULL 2",
         "the store works after a load that ran out of memory");
  close_database(db);
  check(!sqlite3_memory_used(), "a load leaks when allocation %lld fails", (long long)chance);
  return struck;
}

void run_fixture(void) {
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real);
  sqlite3_mem_methods failing = real;
  failing.xMalloc = failing_malloc;
  failing.xRealloc = failing_realloc;
  sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);

  use_library("tiny");
  for (int way = 0; way < 4; way++) {
    for (int64_t chance = 1; fail_loading(chance, way & 1, way & 2);) chance++;
  }
  sweep(&(Fault){"out of memory", SQLITE_NOMEM, IN_TEMP | IN_MEMORY | IN_FILE,
                 .samples = short_or_long(2, 0)});
}
