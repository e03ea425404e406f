#include "scenes.h"

#define LOAD "SELECT ttl_count(100, 's'), ttl_get_at(1, 100, 's');"
#define LOAD_PAST "SELECT count(*) FROM ttl_history('s');"
/* Builds the indexes that `temp` makes only on demand, so that writes must keep them up. */
#define INDEX                                                                                      \
  "SELECT * FROM s(50) WHERE key > 3; SELECT * FROM s ORDER BY expires LIMIT 1;"                   \
  "SELECT ttl_count(50, 's'), ttl_count(150, 's');"                                                \
  "SELECT * FROM ttl_history('s') ORDER BY until LIMIT 1;"
/* With tiny nodes, this many writes flush the write buffer and merge runs. */
#define WRITE_MANY(key)                                                                            \
  "REPLACE INTO s(key, value, now, ttl) SELECT " key ", printf('%.*c', 9 * i, 'w'), 100 + i, 9"    \
  " FROM " SERIES(24)
/* One more key then splits a node of each ordered index. */
#define FILL_INDEX_NODE "REPLACE INTO s(key, now, ttl) SELECT -i, 90, 99 FROM " SERIES(26)
#define READ_SOME "SELECT ttl_get(i, 90, 's') FROM " SERIES(9)
#define LOSE_BLOCK                                                                                 \
  "DELETE FROM s_data WHERE rowid = (SELECT min(rowid) + 2 FROM s_data WHERE rowid >> 54)"
#define LONG_KEY "printf('%.3000c', 'k')"

/* The stage's clock is at 90. Keys 0 to 19 are live until about 150, and 'old' has expired. */
const Scene scenes[] = {
    /* Reads */
    {.action = "SELECT ttl_get(3, 100, 's'), ttl_get('large', 100, 's'), ttl_get(1.5, 100, 's')"},
    {.action = "SELECT ttl_get_at(3, 10, 's')"},
    {.action = "SELECT length(ttl_get('page', 100, 's'))",
     .prepare = "SELECT ttl_set('page', zeroblob(40000), 90, 50, 's')"},
    {.action = "SELECT key FROM s WHERE key GLOB 'l*'"},
    {.action = "SELECT ttl_count(100, 's'), ttl_count(20, 's'), ttl_count(160, 's')"},
    {.action = "SELECT ttl_stats('s') ->> 'versions', ttl_check('s')", .prepare = LOAD},
    {.action = "SELECT count(*) FROM s WHERE now = 100"},
    {.action = "SELECT *, since FROM s(30)"},
    {.action = "SELECT * FROM s WHERE key IN (3, 'large', '4')"},
    {.action = "SELECT * FROM s WHERE key > 3 AND key < 'm' ORDER BY key DESC"},
    {.action = "SELECT key FROM s WHERE expires < '155' ORDER BY expires"},
    {.action = "SELECT key FROM witness JOIN s ON key = n"},
    {.action = "SELECT * FROM ttl_history('$p.s') WHERE key = 3"},
    {.action = "SELECT * FROM ttl_history('s') WHERE until > 30 ORDER BY until"},
    {.action = "SELECT * FROM ttl_backups('s')"},
    {.action = "SELECT * FROM ttl_backup_keys(50, 's') WHERE key > 3"},
    {.action = "SELECT key, tag FROM s WHERE tag IN (1, 'none')"},
    {.action = "SELECT ttl_cache_size('1KB'), ttl_get(3, 100, 's')", .prepare = LOAD_PAST},
    {.action = "SELECT * FROM s", .prepare = INDEX, .foreign = WRITE_MANY("i % 9") " LIMIT 3"},
    {.action = "SELECT * FROM s", .prepare = LOAD, .foreign = "SELECT ttl_sweep(155, NULL, 's')"},
    {.action = "SELECT * FROM ttl_history('s')",
     .options = "history=60",
     .prepare = LOAD_PAST,
     .foreign = "SELECT ttl_renew(3, 99, 's'), ttl_delete(4, 99, 's'), ttl_drop_backup(50, 's')"},

    /* Functions that write */
    {.action = "SELECT ttl_set(3, 'new', 100, 5, 's')"},
    {.action = "SELECT ttl_set(" LONG_KEY ", zeroblob(2500), 100, 5, 's')", .prepare = INDEX},
    {.action = "SELECT ttl_set('claimed', 1, 100, 5, 's')", .options = "history=none"},
    {.action = "SELECT ttl_add('old', 1, 100, NULL, 's')", .options = "default_ttl=500"},
    {.action = "SELECT ttl_delete(3, 100, 's')", .prepare = INDEX},
    {.action = "SELECT ttl_renew('large', 100, 's')", .prepare = INDEX},
    {.action = "SELECT ttl_renew(1, 100, 's')", .options = "jitter=20%"},
    {.action = "SELECT ttl_incr(2, 5, 100, 5, 's')"},
    {.action = "SELECT ttl_take('large', 100, 's')"},
    {.action = "SELECT ttl_claim(3, 100, 5, 90, 's') > 0"},
    {.action = "SELECT ttl_fill('claimed', (SELECT * FROM token), 1, 100, 5, 's')"},
    {.action = "SELECT ttl_release('claimed', (SELECT * FROM token), 100, 's')"},
    {.action = "SELECT ttl_backup(100, 's')"},
    {.action = "SELECT ttl_restore(100, 50, 's')"},
    {.action = "SELECT ttl_restore(100, 50, 's')", .options = "history=none, max_keys=30"},
    {.action = "SELECT ttl_drop_backup(50, 's')", .options = "history=none", .prepare = LOAD},
    {.action = "SELECT ttl_sweep(155, 4, 's') >= 0"},
    {.action = "SELECT ttl_sweep(155, NULL, 's') >= 0", .options = "history=20"},
    {.action = "SELECT ttl_config('history', 'none', 's')", .prepare = INDEX},
    {.action = "SELECT ttl_config('max_bytes', 1, 's')", .options = "history=all"},
    {.action = "SELECT ttl_forget(6, 's')", .prepare = INDEX},
    {.action = "SELECT ttl_rewind(51, 's')", .prepare = INDEX},
    {.action = "SELECT ttl_repair('s')"},
    {.action = "SELECT ttl_repair('s')", .prepare = LOSE_BLOCK, .needs_file = true},
    {.action = "SELECT ttl_config('clock', 'wall', 's')", .prepare = "SELECT ttl_reset('s')"},
    {.action = "SELECT ttl_config('history', 'all', 's')", .options = "clock=wall"},
    {.action = "SELECT ttl_config('max_keys', 30, 's')", .options = "history=all"},
    {.action = "SELECT ttl_reset('s')", .prepare = LOAD},
    {.action = "SELECT ttl_set('a', 1, 1)", .watched = "ttlstore"},

    /* Statements that write */
    {.action = "INSERT INTO s(key, value, now, expires) VALUES ('old', 1, 100, '120')"},
    {.action = "INSERT OR IGNORE INTO s(key, now) VALUES (3, 100), ('b', 100)"},
    {.action =
         "INSERT INTO s(op, key, value, now) VALUES ('incr', 2, 1, 100), ('backup', 0, 0, 101)"},
    {.action = "UPDATE s SET value = 'changed' WHERE key < 4 AND now = 100"},
    {.action = "UPDATE s SET key = 'moved', expires = 300 WHERE key = 'large'"},
    {.action = "UPDATE s SET ttl = n FROM witness WHERE key = n"},
    {.action = "DELETE FROM s WHERE key > 15 AND now = 100"},
    {.action = "UPDATE s SET tag = " LONG_KEY " WHERE tag = 2 AND key < 9"},

    /* Compaction, eviction and late writes */
    {.action = WRITE_MANY("100 + i"), .prepare = INDEX},
    {.action = WRITE_MANY("3")},
    {.action = "SELECT ttl_set(0.5, 1, 100, 5, 's')", .prepare = INDEX FILL_INDEX_NODE},
    {.action = WRITE_MANY("i % 5"), .options = "history=3"},
    {.action = "SELECT ttl_set('big', zeroblob(2990), 100, 5, 's')", .options = "max_bytes=2993"},
    {.action = "SELECT ttl_set('new', 1, 100, 5, 's')",
     .options = "max_keys=22",
     .prepare = READ_SOME},
    {.action = "SELECT ttl_set(3, 'late', 70, 9, 's')", .options = "late=apply"},
    {.action = "SELECT ttl_set(1, 'late', 83, 3, 's')", .options = "late=apply"},
    {.action = "SELECT ttl_delete(1, 83, 's')", .options = "late=apply", .prepare = INDEX},
    {.action = "SELECT ttl_renew(2, 83, 's')", .options = "late=apply"},
    {.action = "SELECT ttl_renew('old', 82, 's')", .options = "late=apply"},

    /* The wall clock */
    {.action = "SELECT ttl_set(3, 1, 'now', '5 minutes', 's')", .options = "clock=wall"},
    {.action = "SELECT * FROM s('1970-01-02') WHERE expires > '1970-01-01'",
     .options = "clock=wall"},
    {.action = "SELECT ttl_test_clock('1970-01-01 00:01:40')", .options = "clock=wall"},
    {.action = "SELECT ttl_reaper('1h', 's')", .options = "clock=wall", .needs_file = true},
    {.action = "SELECT ttl_set(8, 'earlier', 'now', 60, 's')",
     .options = "clock=wall, history=all",
     .prepare =
         "SELECT ttl_test_clock(150), ttl_set(8, 'later', 'now', 60, 's'), ttl_test_clock(100)"},
    {.action = "SELECT ttl_set(3, 'late', '1970-01-01 00:01:00', '1m', 's')",
     .options = "clock=wall, late=apply"},

    /* A store of format 1 */
    {.action = "SELECT ttl_get(3, 100, 's')", .format1 = true},
    {.action = "SELECT ttl_count(100, 's')", .format1 = true},
    {.action = "SELECT count(value) FROM ttl_history('s') WHERE key = 3", .format1 = true},
    {.action = "SELECT ttl_set(3, 'new', 100, 5, 's')", .format1 = true},
    {.action = "DELETE FROM ttlstore WHERE key = 3", .watched = "ttlstore", .format1 = true},

    /* Arguments that SQLite has to convert */
    {.action = "SELECT ttl_get('large', '100', 's'), ttl_claim('k', '100', '5', '1', 's') > 0",
     .utf16 = true},
    {.action = "SELECT ttl_config('history', '9', 's')", .utf16 = true},
    {.action = "INSERT INTO s(op, value, now) VALUES ('sweep', '1', '100')", .utf16 = true},
    {.action = "UPDATE s SET key = 'k', value = 'v', now = '99', expires = '200' WHERE key = '4'",
     .utf16 = true},
    {.action = "SELECT key FROM ttl_history('s') WHERE key IN ('4', 'old') AND until < '99'",
     .utf16 = true},
    {.action = "SELECT key FROM s('now') WHERE key < zeroblob(70000) AND expires > '1970-01-01'",
     .options = "clock=wall",
     .utf16 = true},

    /* Ending transactions */
    {.action = "ROLLBACK TO a", .prepare = INDEX "SAVEPOINT a;" WRITE_MANY("i") " LIMIT 6"},
    {.action = "ROLLBACK", .prepare = "SAVEPOINT a; SELECT ttl_restore(100, 50, 's')"},
    {.action = "COMMIT", .prepare = "SAVEPOINT a; DELETE FROM s WHERE key < 5"},
    {.action = "SAVEPOINT b", .prepare = "SAVEPOINT a; SELECT ttl_delete(3, 100, 's')"},

    /* The schema */
    {.action = "CREATE VIRTUAL TABLE $p.t USING ttlstore(max_keys=5)", .watched = "t"},
    {.action = "ALTER TABLE s RENAME TO t", .watched = "t"},
    {.action = "SELECT * FROM s", .prepare = "ALTER TABLE token RENAME TO renamed"},
    {.action = "DROP TABLE s", .prepare = LOAD},

    /* Refusals, whose messages need memory too */
    {.action = "SELECT ttl_set(3, 1, 100, 's')", .refused = true},
    {.action = "SELECT ttl_get(3, 100, 'nowhere.s')", .refused = true},
    {.action = "INSERT INTO s(key, now) VALUES ('b', 100), (3, 100)", .refused = true},
    {.action = "CREATE VIRTUAL TABLE $p.t USING ttlstore(history=x)", .refused = true},
};

const size_t scene_count = COUNT(scenes);

static const char manual_stage[] =
    "REPLACE INTO s(key, value, now, ttl, tag) SELECT i % 20, i, i, 120, nullif(i % 3, 0) "
    "FROM " SERIES(
        40) ";"
            "SELECT ttl_set('large', zeroblob(2001), 41, 120, 's'), ttl_backup(50, 's'),"
            " ttl_delete(5, 51, 's'), ttl_set(6, 'changed', 52, 99, 's'), ttl_set('4', 0.5, 53, "
            "NULL, 's'),"
            " ttl_backup(60, 's'), ttl_set('old', 1, 80, 5, 's'), ttl_set(1, 1, 81, 70, 's'),"
            " ttl_renew(1, 84, 's'), ttl_renew(2, 85, 's'), ttl_renew('old', 86, 's');"
            "INSERT INTO token SELECT ttl_claim('claimed', 90, 50, NULL, 's')";

static const char wall_stage[] = "REPLACE INTO s(key, value, ttl) SELECT i, i, i FROM " SERIES(9);

static void set_old_stage(sqlite3 *db) {
  Words words = {['d'] = getenv("TEST_DATA")};
  sqlite3 *old = open_plain(expand("file:$d/format1.db?immutable=1&mode=ro", words).text);
  copy_database(db, old);
  close_database(old);
  must(db, "DROP TABLE events; DROP TABLE cache; ALTER TABLE restored RENAME TO s");
}

void set_stage(sqlite3 *db, const char *schema, const Scene *scene) {
  if (scene->format1) set_old_stage(db);
  must(db,
       "CREATE TABLE witness(n INTEGER); INSERT INTO witness VALUES (4); CREATE TABLE token(n)");
  if (scene->format1) return;
  must(db, "BEGIN; CREATE VIRTUAL TABLE %s.s USING ttlstore(%s); %s; COMMIT", schema,
       scene->options, has_wall_clock(scene) ? wall_stage : manual_stage);
}
