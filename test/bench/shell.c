// The sqlite3 shell, where every statement is parsed afresh and the time is the whole process's.
#include "sections.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

static const char *const FILES[SIDES] = {"shell-ours.db", "shell-plain.db"};
static const char *const SCRIPTS[SIDES] = {"shell-ours.sql", "shell-plain.sql"};

// Formats of sqlite3_mprintf. The time of the set numbered i is i.
#define NUMBERED_SETS                                                                              \
  "SELECT printf('key:%%012d', value * value %% 2147483647 %% %d) AS k, printf('%%064d', value),"  \
  " value AS now, %d + value %% 1000 AS ttl FROM generate_series(1, %d)"

static const char *const LOAD[SIDES] = {
    "REPLACE INTO ttlstore(key, value, now, ttl) " NUMBERED_SETS ";\n",
    "CREATE TABLE cache(key PRIMARY KEY, expires, since, value) WITHOUT ROWID;" PLAIN_HISTORY "\n"
    "WITH sets(key, value, now, ttl) AS (" NUMBERED_SETS ")"
    " INSERT INTO cache(key, value, expires, since)"
    " SELECT key, value, now + ttl, now FROM sets WHERE true ORDER BY key, now" PLAIN_HISTORY_UPSERT
    ";" PLAIN_INDEX "\n",
};

static const char *const GET[SIDES] = {
    "SELECT ttl_get('key:%012d', %d);\n",
    "SELECT (SELECT value FROM cache WHERE key = 'key:%012d' AND expires > %d);\n",
};

typedef struct {
  Side side;
  bool loads;
  size_t gets, runs;
  uint64_t answers;
} Session;

static void write_script(const Session *session) {
  Side side = session->side;
  int sets = (int)scaled(200000), keys = sets / 2;
  sqlite3_str *script = sqlite3_str_new(NULL);
  if (side == OURS) sqlite3_str_appendf(script, ".load '%s'\n", settings.library);
  if (session->loads) {
    sqlite3_str_appendall(script, SQL_TUNING "\n");
    sqlite3_str_appendf(script, LOAD[side], keys, LONG_TTL, sets);
  }
  for (int i = 1; i <= (int)session->gets; i++)
    sqlite3_str_appendf(script, GET[side], (int)((int64_t)i * 7919 % keys), sets);

  char *text = sqlite3_str_finish(script);
  FILE *file = fopen(SCRIPTS[side], "w");
  if (!file || fputs(text, file) < 0 || fclose(file) != 0) fail("cannot write %s", SCRIPTS[side]);
  sqlite3_free(text);
}

static double run_shell(void *subject) {
  Session *session = subject;
  const char *path = FILES[session->side];
  Text read_script = text_of(".read %s", SCRIPTS[session->side]);
  if (session->loads) sql_remove(path);
  write_script(session);

  double start = seconds_now();
  for (size_t i = 0; i < session->runs; i++)
    program_run((const char *[]){"sqlite3", "-init", "/dev/null", "-batch", "-bail", path,
                                 read_script.text, NULL});
  double seconds = seconds_now() - start;

  size_t bytes;
  char *output = program_output(&bytes);
  session->answers += XXH3_64bits(output, bytes);
  free(output);
  return seconds / (double)session->runs;
}

static Row race_sessions(Session ours) {
  Session plain = ours;
  plain.side = PLAIN;
  Score score = race((Contender){run_shell, &ours}, (Contender){run_shell, &plain});
  check_same_answers(ours.answers, plain.answers, "the shell's output");
  return (Row){score, .peer = PLAIN_WITH_HISTORY};
}

static void run(void) {
  size_t gets = scaled(20000);
  report(race_sessions((Session){.loads = true, .gets = 100, .runs = 1}),
         "a new file, %s sets in one statement", amount(scaled(200000)).text);
  report(race_sessions((Session){.gets = gets, .runs = 1}), "a script of %s gets",
         amount(gets).text);
  report(race_sessions((Session){.gets = 1, .runs = scaled(20)}), "one get");
  for (Side side = 0; side < SIDES; side++) sql_remove(FILES[side]);
}

const Section SHELL_SECTION = {
    "shell",
    "The sqlite3 shell",
    "The built-in store with its default options. Times are for the whole process. The plain\n"
    "table sorts its bulk load and builds its index afterwards.",
    run,
};
