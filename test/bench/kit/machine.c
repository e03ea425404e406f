#include "machine.h"

#include "sql.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

// Linux names the model; elsewhere the architecture has to do.
static Text processor(const char *architecture) {
  Text name = text_of("%s", architecture), line;
  FILE *file = fopen("/proc/cpuinfo", "r");
  if (!file) return name;
  while (fgets(line.text, sizeof line.text, file))
    if (sscanf(line.text, "model name : %60[^\n]", name.text) == 1) break;
  fclose(file);
  return name;
}

Text machine_description(void) {
  struct utsname system;
  uname(&system);
  sqlite3 *db = sql_open(":memory:", true);
  sqlite3_stmt *version = sql_prepare(db, "SELECT ttl_version()");
  sql_step(version);
  Text description =
      text_of("ttlstore %s on SQLite %s; %s, %ld cores of %s.",
              (const char *)sqlite3_column_text(version, 0), sqlite3_libversion(), system.sysname,
              sysconf(_SC_NPROCESSORS_ONLN), processor(system.machine).text);
  sqlite3_finalize(version);
  sql_close(db);
  return description;
}
