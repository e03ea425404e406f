/*
 * kill -9. Several writers keep a store and ordinary tables in step, in the same transactions, and
 * all are killed. No acknowledged commit may be lost, and the store must agree with the tables.
 */
#include "kit/fixture.h"
#include "lsm/rows.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#define DATABASE "crash.db"
#define WRITERS 3
#define ROUNDS_FOR_EACH_FILE 25
#define NOW "(SELECT now FROM clock)"

/* Random kills seldom land in brief work, so in most rounds one writer kills itself there. */
typedef enum { ANYWHERE, IN_FLUSH, IN_MERGE, IN_RESTORE, IN_SWEEP, AT_COMMIT, AIMS } Aim;

static const char schema[] =
    "CREATE VIRTUAL TABLE s USING ttlstore(history=40);"
    "CREATE TABLE mirror(key PRIMARY KEY, value, expires); CREATE TABLE saved(key, value, ttl);"
    "CREATE TABLE clock(now, saved_at); INSERT INTO clock VALUES (0, 0); SELECT ttl_backup(0, 's');"
    "CREATE TABLE commits(writer PRIMARY KEY, count)";

#define ROWS                                                                                       \
  "SELECT ($r + i * i) % 150, printf('%d%.*c', $r, iif(($r + i) % 50, i, 2100), 'v'), 1 + $r % 90"
#define SOME_KEYS "key BETWEEN $r % 150 AND $r % 150 + 9"

/* $r is a random number. */
static const struct {
  Aim work;
  const char *sql;
} changes[] = {
    {ANYWHERE, "REPLACE INTO s(key, value, ttl, now) " ROWS ", " NOW
               " FROM " SERIES(12) ";"
                                   "REPLACE INTO mirror " ROWS " + " NOW " FROM " SERIES(12)},
    {ANYWHERE, "SELECT ttl_set($r % 150, $r, " NOW ", 200, 's');"
               "REPLACE INTO mirror VALUES ($r % 150, $r, " NOW " + 200)"},
    {ANYWHERE, "DELETE FROM s WHERE now = " NOW " AND " SOME_KEYS ";"
               "DELETE FROM mirror WHERE " SOME_KEYS},
    {ANYWHERE, "SELECT ttl_drop_backup(saved_at, 's'), ttl_backup(now, 's') FROM clock;"
               "UPDATE clock SET saved_at = now; DELETE FROM saved; INSERT INTO saved"
               " SELECT key, value, expires - now FROM mirror, clock WHERE expires > now"},
    {IN_RESTORE, "SELECT ttl_restore(now, saved_at, 's') FROM clock; DELETE FROM mirror;"
                 "INSERT INTO mirror SELECT key, value, now + ttl FROM saved, clock"},
    {IN_SWEEP, "SELECT ttl_sweep(" NOW ", nullif($r % 3 * 10, 0), 's')"},
};

static atomic_long *acknowledged; /* each writer's count of commits */
static unsigned round_number;

/* ---- A writer ---- */

typedef struct {
  Aim aim, work;
  unsigned reprieves;
  bool has_erased_log;
} Doom;

static void approach_doom(Doom *doom, Aim here) {
  if (here != ANYWHERE && here == doom->aim && !doom->reprieves--) raise(SIGKILL);
}

static void on_row(void *state, int operation, const char *database, const char *table,
                   sqlite3_int64 id) {
  Doom *doom = state;
  (void)database;
  if (strcmp(table, "s_data") != 0) return;
  approach_doom(doom, doom->work);
  /* A flush begins by erasing the log, and only a merge erases blocks. */
  if (id >= ROW_LOG) doom->has_erased_log = operation == SQLITE_DELETE;
  if (id >= ROW_RUNS && id < ROW_LOG && operation == SQLITE_DELETE) approach_doom(doom, IN_MERGE);
  if (doom->has_erased_log && operation == SQLITE_INSERT) approach_doom(doom, IN_FLUSH);
}

static int on_commit(void *doom) {
  approach_doom(doom, AT_COMMIT);
  return 0;
}

static void write_until_killed(int writer) {
  uint64_t random = round_number * WRITERS + (unsigned)writer;
  Doom doom = {.aim = writer ? ANYWHERE : round_number % AIMS};
  doom.reprieves = random_below(&random, doom.aim == AT_COMMIT ? 3 : 12);
  sqlite3 *db = open_database(DATABASE);
  wait_eagerly(db);
  sqlite3_update_hook(db, on_row, &doom);
  sqlite3_commit_hook(db, on_commit, &doom);
  /* The kernel survives, so syncs add nothing. A small cache leaves uncommitted pages on disk. */
  must(db, "PRAGMA synchronous = off; PRAGMA cache_size = 4; PRAGMA wal_autocheckpoint = 50");
  for (;;) {
    must(db, "BEGIN IMMEDIATE; UPDATE clock SET now = now + 1");
    for (int i = 0; i < 2; i++) {
      char drawn[12];
      snprintf(drawn, sizeof drawn, "%u", random_below(&random, 1000000));
      size_t change = random_below(&random, COUNT(changes) + 2) % COUNT(changes);
      doom.work = changes[change].work;
      must(db, "%s", expand(changes[change].sql, (Words){['r'] = drawn}).text);
    }
    long count = (long)number(db,
                              "INSERT INTO commits VALUES (%d, 1) ON CONFLICT DO UPDATE"
                              " SET count = count + 1 RETURNING count; COMMIT",
                              writer);
    acknowledged[writer] = count;
    pause_us(random_below(&random, 1000));
  }
}

/* ---- A round ---- */

static void kill_writers(void) {
  uint64_t random = round_number;
  pid_t writers[WRITERS];
  for (int i = 0; i < WRITERS; i++) writers[i] = spawn(write_until_killed, i);
  /* One at a time, so that the survivors have to recover from each death. */
  for (int i = 0; i < WRITERS; i++) {
    if (i || round_number % AIMS == ANYWHERE) {
      pause_us(random_below(&random, i ? 10000 : 60000));
      kill(writers[i], SIGKILL);
    }
    int status = wait_for(writers[i]);
    check(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL,
          "writer %d ended with status %d in round %u", i, status, round_number);
  }
}

/* Returns the number of commits in the file. */
static int64_t inspect_remains(void) {
  char what[32];
  snprintf(what, sizeof what, "round %u", round_number);
  sqlite3 *db = open_database(DATABASE);
  expect(ask(db, "PRAGMA integrity_check; SELECT ttl_check('s')"), "ok ok", what);
  Answer stored = must(db, "SELECT key, value, expires FROM s WHERE now = " NOW " ORDER BY key;"
                           "SELECT time, keys FROM ttl_backups('s')");
  Answer mirrored = must(db, "SELECT * FROM mirror WHERE expires > " NOW " ORDER BY key;"
                             "SELECT saved_at, (SELECT count(*) FROM saved) FROM clock");
  check(same_answer(&stored, &mirrored), "the store and its mirror differ in %s", what);
  int64_t total = 0;
  for (int i = 0; i < WRITERS; i++) {
    long count = (long)number(db, "SELECT count FROM commits WHERE writer = %d", i);
    long told = atomic_exchange(&acknowledged[i], count);
    check(count == told || count == told + 1, "%ld commits are stored of %ld acknowledged in %s",
          count, told, what);
    total += count;
  }
  close_database(db);
  return total;
}

static void start_file(const char *journal_mode) {
  empty_folder();
  for (int i = 0; i < WRITERS; i++) acknowledged[i] = 0;
  sqlite3 *db = open_database(DATABASE);
  must(db, "PRAGMA synchronous = off; PRAGMA journal_mode = %s; %s", journal_mode, schema);
  close_database(db);
}

void run_fixture(void) {
  int64_t files = short_or_long(2, 1000 / ROUNDS_FOR_EACH_FILE), commits = 0;
  int64_t rounds = short_or_long(2 * AIMS, ROUNDS_FOR_EACH_FILE);
  acknowledged = shared_memory(WRITERS * sizeof *acknowledged);
  use_library("tiny");
  for (int64_t file = 0; file < files; file++) {
    start_file(file % 2 ? "wal" : "delete");
    int64_t in_file = 0;
    for (int64_t i = 0; i < rounds; i++, round_number++) {
      kill_writers();
      in_file = inspect_remains();
    }
    check(in_file > 0, "nothing was ever committed");
    commits += in_file;
  }
  printf("%u rounds, %u kills, %lld commits\n", round_number, round_number * WRITERS,
         (long long)commits);
}
