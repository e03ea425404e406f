/* No call needs a durable store, or one key's history, to fit in memory. */
#include "kit/fixture.h"

#include <time.h>

#define DATABASE "bulk.db"
#define HEAP_LIMIT 64000000
#define LENGTH_LIMIT 100000
/* Beyond the cache: SQLite's own page caches, the write buffer and the blocks being merged. */
#define WORKING_BYTES (short_or_long(9, 12) << 20)
#define FEW_KEYS 1000
/* What a `temp` store with one key may keep, besides a table of pages that does not shrink. */
#define IDLE_BYTES (256 << 10)

static sqlite3 *open_limited(const char *schema, const char *options) {
  empty_folder();
  sqlite3 *db = open_database(DATABASE);
  sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LENGTH_LIMIT);
  must(db, "PRAGMA synchronous = off; CREATE VIRTUAL TABLE %s.s USING ttlstore(%s)", schema,
       options);
  if (short_or_long(true, false)) must(db, "SELECT ttl_cache_size('1MB')");
  return db;
}

/* ---- Every call on a large store ---- */

/* Write i of $n has the key $k and the value $v, and is made at time 2i. Then $l keys are live. */
#define SHUFFLED(count) "(SELECT 1 + i * 1000003 % $n AS i FROM " SERIES(count) ")"
#define LAST_KEY "(SELECT $k FROM (SELECT $n AS i))"
#define END "2 * $n"

/* Each gives 1 last if its answer is right. */
static const struct {
  const char *name, *sql;
} calls[] = {
    {"load", "REPLACE INTO s(key, value, now, ttl, tag) SELECT $k, $v, 2 * i, 4 * $n, i % 2"
             " FROM " SERIES($n) "; SELECT changes() = $n"},
    {"get", "SELECT count(ttl_get($k, " END ", 's')) = $n / 8 FROM " SHUFFLED($n / 8)},
    {"get at", "SELECT count(ttl_get_at($k, 2 * i, 's')) = $n / 80 FROM " SHUFFLED($n / 80)},
    {"scan", "SELECT count(value) = $l FROM s"},
    {"scan by deadline",
     "SELECT count(value) = $l FROM (SELECT value FROM s ORDER BY expires DESC LIMIT $n)"},
    {"scan the past", "SELECT count(value) = ($l + 1) / 2 FROM s($n)"},
    {"count", "SELECT ttl_count(" END ", 's') = $l AND ttl_count($n, 's') = ($l + 1) / 2"},
    {"history", "SELECT count(value) = $n FROM ttl_history('s')"},
    {"a key's history",
     "SELECT count(value) = $n / $l FROM ttl_history('s') WHERE key = " LAST_KEY},
    {"shuffled late load",
     "REPLACE INTO s(key, value, now, ttl) SELECT $k, $v, 2 * i - 1, 4 * $n FROM " SHUFFLED(
         $n / 8) "; SELECT ttl_stats('s') ->> 'versions' = $n + $n / 8"},
    {"backup", "SELECT ttl_backup(" END ", 's'); SELECT keys = $l FROM ttl_backups('s')"},
    {"a backup's keys", "SELECT count(value) = $l FROM ttl_backup_keys(" END ", 's')"},
    {"delete by tag",
     "DELETE FROM s WHERE tag = 0 AND now = " END " + 1; SELECT changes() = ($l + 1) / 2"},
    {"restore", "SELECT ttl_restore(" END " + 2, " END ", 's'); SELECT count(*) = $l FROM s"},
    {"rewind", "SELECT ttl_rewind(" END ", 's'); SELECT max(since) = " END " FROM s"},
    {"check", "SELECT ttl_check('s') = 'ok'"},
    {"repair", "SELECT ttl_repair('s') ->> 'keys' = $l"},
    {"forget, rolled back", "BEGIN; SELECT ttl_forget(" LAST_KEY ", 's') >= $n / $l; ROLLBACK"},
    {"config", "SELECT ttl_config('late', 'error', 's'), ttl_config('history', 'none', 's'),"
               " ttl_config('max_keys', ($l + 1) / 2, 's'); SELECT count(*) = ($l + 1) / 2 FROM s"},
    {"sweep", "SELECT ttl_drop_backup(" END ", 's'), ttl_sweep(9 * $n, NULL, 's');"
              "SELECT ttl_stats('s') ->> 'versions' = 0 AND ttl_check('s') = 'ok'"}};

/* Returns the most memory in use at any time. */
static int64_t check_bounded(sqlite3 *db, const char *name, const char *sql) {
  time_t start = time(NULL);
  sqlite3_memory_highwater(true);
  Answer answer = answer_to(db, sql);
  int64_t peak = sqlite3_memory_highwater(false);
  check(!answer.code && !sqlite3_strglob("*1", answer.text), "%s gave %s", name, answer.text);
  check(peak < number(db, "SELECT ttl_cache_size()") + WORKING_BYTES, "%s took %lld bytes", name,
        (long long)peak);
  if (short_or_long(false, true))
    printf("  %-20s %5.1f MB %5.0f s\n", name, (double)peak / 1e6, difftime(time(NULL), start));
  return peak;
}

static void check_every_call(int64_t writes, int64_t keys, const char *key, const char *value) {
  sqlite3 *db = open_limited("main", "late=apply");
  Numeral count = numeral(writes), live = numeral(keys);
  Words words = {['n'] = count.text, ['l'] = live.text, ['k'] = key, ['v'] = value};
  int64_t most = 0, loaded = 0;
  for (size_t i = 0; i < COUNT(calls); i++) {
    int64_t peak = check_bounded(db, calls[i].name, expand(calls[i].sql, words).text);
    if (peak > most) most = peak;
    if (!i) loaded = number(db, "PRAGMA page_count") * number(db, "PRAGMA page_size");
  }
  check(loaded > number(db, "SELECT ttl_cache_size()") + WORKING_BYTES, "the store is too small");
  printf("every call on %lld versions of %lld keys, in a file of %.0f MB: a peak of %.1f MB\n",
         (long long)writes, (long long)keys, (double)loaded / 1e6, (double)most / 1e6);
  close_database(db);
}

/* ---- One huge transaction ---- */

static Sql transaction(int64_t writes, int64_t keys, bool commits) {
  Numeral count = numeral(writes), live = numeral(keys);
  return expand(
      "BEGIN; REPLACE INTO s(key, value, now, ttl) SELECT i % $l, i, 1, 1 + i % 1000 FROM " SERIES(
          $n) "; $e; SELECT ttl_check('s') = 'ok' AND $c",
      (Words){['n'] = count.text,
              ['l'] = live.text,
              ['e'] = commits ? "COMMIT" : "ROLLBACK",
              ['c'] = expand(commits ? "ttl_count(1, 's') = $l AND ttl_get(0, 1, 's') = $n"
                                     : "ttl_count(1, 's') = 1 AND ttl_get(0, 1, 's') = 'first'",
                             (Words){['n'] = count.text, ['l'] = live.text})
                          .text});
}

static sqlite3 *open_with_one_key(const char *schema) {
  sqlite3 *db = open_limited(schema, "history=none");
  must(db, "SELECT ttl_set(0, 'first', 0, NULL, 's')");
  return db;
}

static void check_durable_transaction(int64_t writes, int64_t keys) {
  sqlite3 *db = open_with_one_key("main");
  int64_t undone = check_bounded(db, "rollback", transaction(writes, keys, false).text);
  int64_t done = check_bounded(db, "commit", transaction(writes, keys, true).text);
  printf("%lld writes to %lld keys in a file: a peak of %.1f MB\n", (long long)writes,
         (long long)keys, (double)(done > undone ? done : undone) / 1e6);
  close_database(db);
}

/* A `temp` store is all in memory, so it is held to a multiple of its data. */
static void check_temp_transaction(int64_t writes, int64_t keys) {
  sqlite3 *db = open_with_one_key("temp");
  sqlite3_memory_highwater(true);
  expect(answer_to(db, transaction(writes, keys, false).text), "1", "the rollback");
  int64_t left = number(db, "SELECT ttl_stats('s') ->> 'memory'");
  check(left < IDLE_BYTES + 2 * keys, "%lld bytes are in use after the rollback", (long long)left);
  expect(answer_to(db, transaction(writes, keys, true).text), "1", "the commit");
  int64_t peak = sqlite3_memory_highwater(false);
  int64_t data = number(db, "SELECT ttl_stats('s') ->> 'memory'");
  check(peak < WORKING_BYTES + data + data / 2, "too much memory");
  printf("%lld writes to %lld keys in temp: a peak of %.1f MB for %.1f MB of data\n",
         (long long)writes, (long long)keys, (double)peak / 1e6, (double)data / 1e6);
  close_database(db);
}

void run_fixture(void) {
  int64_t writes = short_or_long(100000, 10000000), keys = short_or_long(16000, 1000000);
  use_library(".");
  check_temp_transaction(writes, FEW_KEYS);
  check_temp_transaction(writes, writes);
  sqlite3_hard_heap_limit64(HEAP_LIMIT);
  check_durable_transaction(writes, FEW_KEYS);
  check_durable_transaction(writes, writes);
  check_every_call(keys, keys, "printf('key:%09d', i * 7919 % 999999937)", "zeroblob(900)");
  check_every_call(short_or_long(2400, 20000), 1, "printf('%.1900c', 'k')", "i");
  if (short_or_long(false, true)) check_every_call(2000000, 1, "'hot'", "i");
}
