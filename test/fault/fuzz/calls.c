/*
 * Call sequences. Each call goes to a store in `temp` and to a durable one that two connections
 * share. Both must satisfy the engine's invariant checker, and give the same answers.
 */
#include "input.h"

#define SHARED_DATABASE "file:/calls?vfs=memdb"

static const char *const options[] = {"history=all",
                                      "history=none",
                                      "history=20",
                                      "late=apply",
                                      "jitter=50%",
                                      "clock=wall",
                                      "late=apply,history=40",
                                      "clock=wall,history=30",
                                      "clock=wall,late=apply",
                                      "default_ttl=9",
                                      "max_keys=5",
                                      "max_bytes=5000",
                                      "max_keys=30,history=all"};

/* $s is the store, $k and $l keys, $v a value, $n the time, $t any time, $d a ttl, $i a count. */
static const char *const calls[] = {
    "SELECT ttl_set($k, $v, $n, $d, '$s')", "SELECT ttl_delete($k, $n, '$s')",
    "SELECT ttl_renew($k, $n, '$s')", "SELECT ttl_set($k, $v, $t, $d, '$s')",
    "SELECT ttl_delete($k, $t, '$s')", "SELECT ttl_renew($k, $t, '$s')",
    "SELECT ttl_incr($k, $t, $n, $d, '$s')", "SELECT ttl_take($k, $n, '$s')",
    "SELECT ttl_claim($k, $n, $d, $i, '$s') IS NULL",
    "SELECT ttl_fill($k, ttl_claim($k, $n, $d, $i, '$s'), $v, $n, $d, '$s')",
    "SELECT ttl_release($k, ttl_claim($k, $n, $d, $i, '$s'), $n, '$s')",
    "SELECT ttl_backup($n, '$s')", "SELECT ttl_restore($n, $t, '$s')",
    "SELECT ttl_drop_backup((SELECT min(time) FROM ttl_backups('$s') WHERE time >= $t), '$s')",
    "SELECT ttl_sweep($n, NULL, '$s') < 0", "SELECT ttl_sweep($n, $i, '$s') > $i",
    "SELECT ttl_config('history', coalesce($d, 'all'), '$s')",
    "SELECT ttl_config('history', 'none', '$s')",
    "SELECT ttl_config('late', iif($i % 2, 'apply', 'error'), '$s')",
    "SELECT ttl_config('max_keys', $d, '$s')", "SELECT ttl_reset('$s')",
    "SELECT ttl_config('default_ttl', coalesce($d, 'none'), '$s')",
    "SELECT ttl_add($k, $v, $n, $d, '$s')", "SELECT ttl_forget($k, '$s')",
    "SELECT ttl_rewind($t, '$s')", "SELECT ttl_repair('$s')", "SELECT ttl_cache_size($i * $i * 20)",
    "SELECT * FROM ttl_backup_keys($t, '$s') WHERE key >= $k ORDER BY key",
    "REPLACE INTO $s(key, value, now, ttl, tag) VALUES ($k, $v, $n, $d, $l)",
    "UPDATE $s SET tag = $l WHERE key >= $k AND now = $n",
    "DELETE FROM $s WHERE tag = $l AND now = $n",
    "SELECT key, tag FROM $s($t) WHERE tag IN ($k, $l) ORDER BY key",
    "INSERT INTO $s(key, value, now, expires) VALUES ($k, $v, $n, $t)",
    "INSERT INTO $s(key, value, now, ttl) VALUES ($k, $v, $n, $d), ($l, 1, $n, $d)",
    ("REPLACE INTO $s(key, value, now, ttl) SELECT i, $v, $n, i + $d FROM " SERIES($i)),
    "UPDATE $s SET value = $v WHERE key >= $k AND now = $n",
    "UPDATE $s SET ttl = $d WHERE key = $k AND now = $n",
    "UPDATE OR REPLACE $s SET key = $l WHERE key = $k AND now = $n",
    "DELETE FROM $s WHERE key < $k AND now = $n", "SELECT ttl_get($k, $t, '$s')",
    "SELECT ttl_count($t, '$s'), count(*) FROM $s($t)",
    "SELECT * FROM $s($t) WHERE key BETWEEN $k AND $l ORDER BY key DESC",
    "SELECT expires FROM $s($t) WHERE expires > $t ORDER BY expires LIMIT $i",
    "SELECT * FROM ttl_history('$s') WHERE key = $k",
    "SELECT until FROM ttl_history('$s') WHERE until <= $t ORDER BY until DESC",
    /* At the time of their writes, which at a later one could free rows ahead of the scan. */
    "SELECT count(ttl_delete(key, $n, '$s')) FROM $s($n) WHERE key > $k",
    "SELECT count(ttl_set(key, $v, $n, $d, '$s')) FROM $s($n)"};

static const char *const connection_calls[] = {
    "BEGIN",       "COMMIT",        "ROLLBACK",
    "SAVEPOINT a", "SAVEPOINT b",   "ROLLBACK TO a",
    "RELEASE a",   "ROLLBACK TO b", "CREATE TABLE x(a); ALTER TABLE x RENAME TO y; DROP TABLE y"};

static const char *const keys[] = {"1",
                                   "2",
                                   "3",
                                   "2.0",
                                   "2.5",
                                   "'1'",
                                   "'a'",
                                   "''",
                                   "x''",
                                   "x'61'",
                                   "-9223372036854775808",
                                   "'b'",
                                   "1e300",
                                   "printf('%.300c', 'k')",
                                   "printf('%.301c', 'k')"};
static const char *const values[] = {"1",
                                     "NULL",
                                     "'text'",
                                     "0.5",
                                     "''",
                                     "9223372036854775807",
                                     "printf('%.150c', 'v')",
                                     "zeroblob(2001)"};

typedef struct {
  sqlite3 *db, *other;
  sqlite3_stmt *scan; /* left open across calls */
  int64_t now;
  bool wall_clock;
  bool may_differ; /* as which key is evicted depends on the connection that read it */
} Run;

static void require_same(const Run *run, const char *what, const Answer *a, const Answer *b) {
  if (!run->may_differ && !same_answer(a, b))
    die("%s\n  temp: %s\n  durable: %s", what, a->text, b->text);
}

static void audit(const Run *run, sqlite3 *db) {
  Answer check = must(run->db, "SELECT ttl_check('t')"),
         durable = must(db, "SELECT ttl_check('s')");
  if (strcmp(check.text, "ok") != 0 || !same_answer(&check, &durable))
    die("temp: %s\ndurable: %s", check.text, durable.text);
  Answer in_temp = contents(run->db, "t"), stored = contents(db, "s");
  require_same(run, "the contents differ", &in_temp, &stored);
}

static sqlite3 *with_clock_set(const Run *run, sqlite3 *db) {
  Sql sql;
  snprintf(sql.text, sizeof sql.text, "SELECT ttl_test_clock(%lld)", (long long)run->now);
  attempt(db, sql.text);
  return db;
}

/* The second connection, unless the first holds a lock. */
static sqlite3 *free_connection(const Run *run) {
  return sqlite3_get_autocommit(run->db) && !run->scan ? with_clock_set(run, run->other) : run->db;
}

static int64_t moved(int64_t time, int64_t by) {
  return __builtin_add_overflow(time, by, &by) ? time : by;
}

static void call_both(Run *run, sqlite3 *db, Input *input) {
  const char *call = TAKE_ONE_OF(input, calls);
  int64_t duration = take_number(input);
  Numeral now = numeral(run->now), ttl = numeral(duration), count = numeral(take_byte(input) % 48);
  Numeral time = numeral(moved(moved(run->now, 16), take_number(input) ^ -1));
  Words words = {['n'] = run->wall_clock ? "'now'" : now.text,
                 ['d'] = duration ? ttl.text : "NULL",
                 ['t'] = time.text,
                 ['i'] = count.text};
  words['k'] = TAKE_ONE_OF(input, keys);
  words['l'] = TAKE_ONE_OF(input, keys);
  words['v'] = TAKE_ONE_OF(input, values);
  run->may_differ |= strstr(call, "max_keys") != NULL;

  /* A write that finds nothing to do moves a wall clock only if it happens to free something. */
  if (run->wall_clock) {
    attempt(run->db, "SELECT ttl_sweep('now', 0, 't')");
    attempt(db, "SELECT ttl_sweep('now', 0, 's')");
  }
  words['s'] = "t";
  Answer in_temp = attempt(run->db, expand(call, words).text);
  words['s'] = "s";
  Answer stored = attempt(db, expand(call, words).text);
  if (stored.code == SQLITE_CORRUPT) die("%s", stored.text);
  require_same(run, call, &in_temp, &stored);
}

static void step_scan(Run *run, Input *input) {
  static const char *const scans[] = {"SELECT * FROM t", "SELECT * FROM s ORDER BY expires DESC",
                                      "SELECT * FROM ttl_history('t') ORDER BY until",
                                      "SELECT * FROM ttl_history('s')", "SELECT * FROM s"};
  if (!run->scan) sqlite3_prepare_v2(run->db, TAKE_ONE_OF(input, scans), -1, &run->scan, NULL);
  if (sqlite3_step(run->scan) == SQLITE_ROW) return;
  if (sqlite3_finalize(run->scan) == SQLITE_CORRUPT) die("%s", sqlite3_errmsg(run->db));
  run->scan = NULL;
}

/* When a wall clock steps back, the expired keys that are not yet swept are live again. */
static void move_clock(Run *run, int64_t time) {
  if (run->wall_clock) time %= INT32_MAX;
  if (run->wall_clock && time < run->now) {
    attempt(run->db, "SELECT ttl_sweep('now', NULL, 't'), ttl_sweep('now', NULL, 's')");
    run->may_differ |= !sqlite3_get_autocommit(run->db) || run->scan;
  }
  run->now = time;
  with_clock_set(run, run->db);
}

static void take_step(Run *run, Input *input) {
  switch (take_byte(input) % 12) {
  case 0: attempt(run->db, TAKE_ONE_OF(input, connection_calls)); break;
  case 1: audit(run, take_byte(input) % 2 ? free_connection(run) : run->db); break;
  case 2: step_scan(run, input); break;
  case 3:
    close_database(run->other);
    run->other = open_database(SHARED_DATABASE);
    break;
  case 4:
  case 5: move_clock(run, moved(run->now, take_number(input))); break;
  case 6:
  case 7: call_both(run, free_connection(run), input); break;
  default: call_both(run, run->db, input);
  }
}

void fuzz(Input *input) {
  const char *chosen = TAKE_ONE_OF(input, options);
  Run run = {.db = open_database(SHARED_DATABASE),
             .other = open_database(SHARED_DATABASE),
             .wall_clock = strstr(chosen, "wall"),
             .may_differ = strstr(chosen, "max_")};
  with_clock_set(&run, run.db);
  attempt(run.db, expand("PRAGMA temp_store = memory; CREATE VIRTUAL TABLE s USING ttlstore($o);"
                         "CREATE VIRTUAL TABLE temp.t USING ttlstore($o)",
                         (Words){['o'] = chosen})
                      .text);
  while (has_more(input)) take_step(&run, input);
  sqlite3_finalize(run.scan);
  attempt(run.db, "COMMIT");
  audit(&run, run.db);
  audit(&run, with_clock_set(&run, run.other));
  close_database(run.other);
  close_database(run.db);
}
