/* Threads, under ThreadSanitizer: a connection for each, one shared by all, and the reaper. */
#include "kit/fixture.h"

#include <pthread.h>

#define DATABASE "threads.db"
#define THREADS 4

static int64_t turns;
static sqlite3 *common; /* when the threads share one connection */

static sqlite3 *open_waiting(void) {
  sqlite3 *db = open_database(DATABASE);
  wait_eagerly(db);
  must(db, "PRAGMA synchronous = off");
  return db;
}

static void take_turn(sqlite3 *db, int64_t turn) {
  must(db,
       "SELECT ttl_incr('turns', 1, 'now', NULL, 's'); SELECT ttl_set(%lld, 1, 'now', '1ms', 's');"
       "SELECT ttl_set(%lld, 1, 0, NULL, 'own'); SELECT count(*) FROM s; SELECT ttl_stats('s')",
       (long long)turn, (long long)turn);
  for (int i = 0; i < 8; i++) must(db, "SELECT ttl_get('turns', 'now', 's')");
}

/* Connections come and go, each with a reaper that is restarted and told the time. */
static void *work_alone(void *unused) {
  for (int64_t turn = 0; turn < turns;) {
    sqlite3 *db = open_waiting();
    must(db, "CREATE VIRTUAL TABLE temp.own USING ttlstore");
    do {
      if (turn % 5 == 0) must(db, "SELECT ttl_reaper('1ms', 's'); SELECT ttl_test_clock(NULL)");
      take_turn(db, turn++);
    } while (turn % 10);
    close_database(db);
  }
  return unused;
}

/* Whole turns, since SQLite will not wait for the reaper's lock while another thread has a row. */
static void *work_in_common(void *unused) {
  for (int64_t turn = 0; turn < turns; turn++) {
    sqlite3_mutex_enter(sqlite3_db_mutex(common));
    take_turn(common, turn);
    sqlite3_mutex_leave(sqlite3_db_mutex(common));
  }
  return unused;
}

static void run_threads(void *(*work)(void *)) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    if (pthread_create(&threads[i], NULL, work, NULL)) die("cannot start a thread");
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void check_reaper_empties(sqlite3 *db) {
  must(db, "REPLACE INTO s(key, ttl) SELECT i, 1 FROM " SERIES(300));
  must(db, "SELECT ttl_test_clock(unixepoch() + 100)");
  int64_t size = 0;
  for (int i = 0; i < 30000 && (size = number(db, "SELECT ttl_stats('s') ->> 'size'")) > 1; i++)
    pause_us(1000);
  check(size == 1, "the reaper left %lld entries", (long long)size);
}

static void *load_first(void *unused) {
  close_database(open_database(":memory:"));
  return unused;
}

void run_fixture(void) {
  turns = short_or_long(20, 500);
  sqlite3_initialize();
  use_library("tiny");
  run_threads(load_first);
  for (int wal = 0; wal < 2; wal++) {
    empty_folder();
    common = open_waiting();
    must(common,
         "PRAGMA journal_mode = %s; CREATE VIRTUAL TABLE s USING ttlstore(clock=wall);"
         "CREATE VIRTUAL TABLE temp.own USING ttlstore",
         wal ? "wal" : "delete");
    run_threads(work_alone);
    must(common, "SELECT ttl_reaper('1ms', 's')");
    run_threads(work_in_common);
    int64_t counted = number(common, "SELECT ttl_get('turns', 'now', 's')");
    check(counted == 2 * turns * THREADS, "%lld turns were counted", (long long)counted);
    check_reaper_empties(common);
    check(is_sound(common, "s") && is_sound(common, "own"), "a store is unsound");
    close_database(common);
  }
}
