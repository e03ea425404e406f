/*
 * Text as options, durations, times and store names. It is refused in the extension's own words
 * and changes nothing, or it is accepted and means something sensible.
 */
#include "input.h"

/* Each takes the text, quoted. */
static const char *const calls[] = {"SELECT ttl_config('clock', %Q, 's')",
                                    "SELECT ttl_config('history', %Q, 's')",
                                    "SELECT ttl_config('late', %Q, 's')",
                                    "SELECT ttl_config('max_keys', %Q, 's')",
                                    "SELECT ttl_config('max_bytes', %Q, 's')",
                                    "SELECT ttl_config('jitter', %Q, 's')",
                                    "SELECT ttl_config('default_ttl', %Q, 's')",
                                    "SELECT ttl_config(%Q, 1, 's')",
                                    "SELECT ttl_cache_size(%Q)",
                                    "SELECT ttl_add('timed', 1, $n, %Q, 's')",
                                    "SELECT ttl_forget(%Q, 's')",
                                    "SELECT ttl_rewind(%Q, 's')",
                                    "SELECT ttl_repair(%Q)",
                                    "SELECT * FROM ttl_backup_keys(%Q, 's')",
                                    "INSERT INTO s(key, now, tag) VALUES (1, $n, %Q)",
                                    "SELECT ttl_set('timed', 1, $n, %Q, 's')",
                                    "INSERT INTO s(key, now, expires) VALUES ('timed', $n, %Q)",
                                    "SELECT ttl_set(1, 1, %Q, 1, 's')",
                                    "SELECT ttl_get(1, %Q, 's')",
                                    "SELECT ttl_count(0, %Q)",
                                    "SELECT ttl_incr(1, %Q, $n, NULL, 's')",
                                    "SELECT ttl_claim(1, $n, 1, %Q, 's')",
                                    "SELECT ttl_sweep($n, %Q, 's')",
                                    "SELECT ttl_restore($n, %Q, 's')",
                                    "SELECT * FROM s WHERE expires < %Q",
                                    "INSERT INTO s(op, key, now) VALUES (%Q, 1, $n)",
                                    "CREATE VIRTUAL TABLE made USING ttlstore(%Q)"};

/* The options that a store reports must make a store that reports the same. */
static void require_round_trip(sqlite3 *db, const char *store) {
  const char *report =
      "SELECT group_concat(key || '=' || coalesce(value, 'none'))"
      " FROM json_each(ttl_stats(%Q), '$.options')"
      " WHERE type != 'real' AND NOT (key IN ('history', 'default_ttl') AND value > 1e12)";
  Answer reported = must(db, report, store);
  if (!strstr(reported.text, "history")) return;
  must(db, "CREATE VIRTUAL TABLE temp.copy USING ttlstore(%s)", reported.text);
  Answer copied = must(db, report, "copy");
  if (!same_answer(&reported, &copied)) die("%s became %s", reported.text, copied.text);
}

static void try_call(sqlite3 *db, const char *call, const char *text) {
  Answer before = contents(db, "s");
  char *sql = sqlite3_mprintf(call, text);
  Answer answer = attempt(db, sql), after = contents(db, "s");
  sqlite3_free(sql);
  if (answer.code && (strncmp(answer.text, "ttlstore: ", 10) != 0 || !same_answer(&before, &after)))
    die("a refusal went wrong: %s", answer.text);
  if (number(db, "SELECT count(*) FROM s WHERE key = 'timed' AND coalesce(ttl, 0) <= 0"))
    die("'%s' was taken for no deadline", text);
  if (!is_sound(db, "s")) die("the store is unsound");
}

/* Unquoted text has to get past SQLite's parser, whose errors are its own. */
static void try_arguments(sqlite3 *db, const char *text) {
  if (strchr(text, ';')) return;
  char *sql = sqlite3_mprintf("CREATE VIRTUAL TABLE made USING ttlstore(%s)", text);
  if (!attempt(db, sql).code) require_round_trip(db, "made");
  sqlite3_free(sql);
}

void fuzz(Input *input) {
  unsigned choice = take_byte(input);
  bool wall_clock = choice % 2;
  char text[256] = "";
  for (size_t i = 0; i + 1 < sizeof text; i++) text[i] = (char)take_byte(input);

  sqlite3 *db = open_database(":memory:");
  must(db, "SELECT ttl_test_clock(1000); CREATE VIRTUAL TABLE s USING ttlstore(clock=%s)",
       wall_clock ? "wall" : "manual");
  size_t call = choice / 2 % (COUNT(calls) + 4);
  if (call < COUNT(calls)) {
    try_call(db, expand(calls[call], (Words){['n'] = wall_clock ? "'now'" : "5"}).text, text);
    require_round_trip(db, "s");
  } else {
    try_arguments(db, text);
  }
  close_database(db);
}
