// Runs the chosen sections in one form. bench.mk shows the call.
#include "sections.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORM = 1, LIBRARY, SOURCES, TRACE, OUTPUT, FIRST_SECTION };

static const Form FORMS[] = {
    {.name = "full", .rounds = 5, .divisor = 1, .small = 10000},
    {.name = "quick", .rounds = 3, .divisor = 10, .small = 10000},
    {.name = "smoke", .rounds = 1, .divisor = 200, .small = 500},
    {0},
};

static const Section *const SECTIONS[] = {
    &TRACE_SECTION,     &TEMP_SECTION,
    &FILE_SECTION,      &FLOOR_SECTION,
    &OPEN_SECTION,      &COUNT_SECTION,
    &RANGES_SECTION,    &OPTIONS_SECTION,
    &SHAPES_SECTION,    &HISTORY_SECTION,
    &BACKUPS_SECTION,   &LATE_SECTION,
    &MEMORY_SECTION,    &CHURN_SECTION,
    &GROWTH_SECTION,    &LATENCY_SECTION,
    &PROCESSES_SECTION, &SERVER_SECTION,
    &DISKCACHE_SECTION, &SHELL_SECTION,
    &HUGE_SECTION,      NULL,
};

static Form find_form(const char *name) {
  for (const Form *form = FORMS; form->name; form++)
    if (strcmp(form->name, name) == 0) return *form;
  fail("no form is named %s; there are full, quick and smoke", name);
}

static const Section *find_section(const char *name) {
  for (const Section *const *section = SECTIONS; *section; section++)
    if (strcmp((*section)->name, name) == 0) return *section;
  for (const Section *const *section = SECTIONS; *section; section++)
    fprintf(stderr, "  %-10s %s\n", (*section)->name, (*section)->title);
  fail("no section is named %s; choose from those above", name);
}

static const char *absolute(const char *path) {
  char directory[PATH_MAX];
  if (!getcwd(directory, sizeof directory)) fail("getcwd: %s", strerror(errno));
  return path[0] == '/' ? path : sqlite3_mprintf("%s/%s", directory, path);
}

static void enter(const char *directory) {
  if ((mkdir(directory, S_IRWXU) != 0 && errno != EEXIST) || chdir(directory) != 0)
    fail("%s: %s", directory, strerror(errno));
}

static void run_section(const Section *section, int index, int count, double start) {
  Text position =
      text_of("[%d/%d, %.0f s] %s", index + 1, count, seconds_now() - start, section->name);
  report_section(section->title, section->method, position.text);
  section->run();
}

int main(int argc, char **argv) {
  if (argc < FIRST_SECTION) fail("usage: bench FORM LIBRARY SOURCES TRACE OUTPUT [SECTION...]");
  char **only = argv + FIRST_SECTION;
  int count = 0;
  while (*only ? only[count] && find_section(only[count]) : SECTIONS[count] != NULL) count++;
  settings = (Settings){.form = find_form(argv[FORM]),
                        .library = absolute(argv[LIBRARY]),
                        .sources = absolute(argv[SOURCES]),
                        .trace = access(argv[TRACE], R_OK) == 0 ? absolute(argv[TRACE]) : NULL};

  // A run of some sections leaves the results of a whole run alone.
  Text name = text_of("%s%s", settings.form.name, *only ? "-part" : "");
  enter(argv[OUTPUT]);
  report_open(name.text);
  enter("scratch");

  double start = seconds_now();
  for (int i = 0; i < count; i++)
    run_section(*only ? find_section(only[i]) : SECTIONS[i], i, count, start);
  shared_pair_destroy();
  report_close();
  printf("All answers were right. It took %.0f s and wrote %s/%s.md and .svg.\n",
         seconds_now() - start, argv[OUTPUT], name.text);
  return EXIT_SUCCESS;
}
