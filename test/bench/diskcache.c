// diskcache, from Python. The script beside this file does the timing.
#include "sections.h"

#include <stdlib.h>

// The system's own Python: the one that sees Debian's packages and can load extensions.
#define PYTHON "/usr/bin/python3"

enum { NOT_INSTALLED = 77 };

static double read_seconds(char **text) {
  double seconds = strtod(*text, text);
  if (seconds <= 0) fail("the script gave no figures");
  return seconds;
}

static Score read_score(char **text) {
  double ours = read_seconds(text);
  return (Score){ours, read_seconds(text)};
}

static void run(void) {
  char *script = sqlite3_mprintf("%s/versus_diskcache.py", settings.sources);
  Text keys = text_of("%zu", SMALL), calls = text_of("%zu", scaled(5000));
  Text rounds = text_of("%d", settings.form.rounds);
  const char *tuning = SQL_TUNING;
  pid_t python = program_start((const char *[]){PYTHON, script, settings.library, tuning, keys.text,
                                                calls.text, rounds.text, NULL});
  int status = python ? program_wait(python) : NOT_INSTALLED;
  sqlite3_free(script);
  if (status == NOT_INSTALLED) {
    report_skip("Skipped: diskcache is not installed. Debian has it as python3-diskcache.");
    return;
  }
  if (status != 0) fail("the comparison with diskcache failed");

  size_t bytes;
  char *output = program_output(&bytes), *rest = output;
  Row row = {read_score(&rest), .peer = "diskcache", .goal = 3, .headline = true};
  report(row, "set from Python, file, %s keys", amount(SMALL).text);
  report((Row){{read_seconds(&rest), row.score.peer}, .peer = row.peer},
         "the same with an INSERT into a queue in the store's place");
  row.score = read_score(&rest);
  report(row, "get from Python, file, %s keys", amount(SMALL).text);
  free(output);
}

const Section DISKCACHE_SECTION = {
    "diskcache",
    "diskcache",
    "Both from Python, on the wall clock, in autocommit. diskcache has eviction and culling off,\n"
    "and the same page cache and mmap. Both use a WAL file with `synchronous=NORMAL`, so they\n"
    "are equally durable: every commit survives a crash of the process.",
    run,
};
