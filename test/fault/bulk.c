/* One huge transaction commits, and rolls back, in bounded memory beyond its data. */
#include "kit/fixture.h"

#define DATABASE "bulk.db"
#define FEW_KEYS 1000
/* The page cache, the log's tail and the nodes being compacted. */
#define FIXED_BYTES (8 << 20)
/* What a store with one key may keep, besides a table of pages that does not shrink. */
#define IDLE_BYTES (256 << 10)

static int64_t writes;

/* Returns the most memory in use at any time. */
static int64_t write_many(sqlite3 *db, int64_t keys, const char *ending) {
  sqlite3_memory_highwater(true);
  must(db,
       "BEGIN; WITH RECURSIVE n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n LIMIT %lld)"
       " REPLACE INTO s(key, value, now, ttl) SELECT i %% %lld, i, 1, 1 + i %% 1000 FROM n; %s",
       (long long)writes, (long long)keys, ending);
  return sqlite3_memory_highwater(false);
}

static void check_transaction(const char *schema, int64_t keys) {
  empty_folder();
  sqlite3 *db = open_database(DATABASE);
  must(db,
       "PRAGMA synchronous = off; CREATE VIRTUAL TABLE %s.s USING ttlstore(history=none);"
       "SELECT ttl_set(0, 'first', 0, NULL, 's')",
       schema);
  int64_t rollback_peak = write_many(db, keys, "ROLLBACK");
  expect(ask(db, "SELECT key, value, ttl_check('s') FROM s"), "0 first ok", "after the rollback");
  int64_t left = number(db, "SELECT ttl_stats('s') ->> 'memory'");
  check(left < IDLE_BYTES + 2 * keys, "%lld bytes are in use after the rollback", (long long)left);

  int64_t commit_peak = write_many(db, keys, "COMMIT");
  check(number(db, "SELECT ttl_count(1, 's')") == keys && is_sound(db, "s") &&
            number(db, "SELECT ttl_get(%lld, 1, 's')", (long long)keys - 1) == writes - 1,
        "the commit is not whole");
  int64_t data = number(db, "SELECT ttl_stats('s') ->> 'memory'");
  int64_t peak = commit_peak > rollback_peak ? commit_peak : rollback_peak;
  check(peak < FIXED_BYTES + data + data / 2, "too much memory");
  printf("%lld writes to %lld keys in %s: a peak of %.1f MB for %.1f MB of data\n",
         (long long)writes, (long long)keys, schema, (double)peak / 1e6, (double)data / 1e6);
  close_database(db);
}

void run_fixture(void) {
  use_library(".");
  writes = short_or_long(100000, 10000000);
  check_transaction("temp", FEW_KEYS);
  check_transaction("main", FEW_KEYS);
  check_transaction("temp", writes);
  check_transaction("main", writes);
}
