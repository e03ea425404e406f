// Runs sections of the benchmark, from the top of the repository:
//
//   build/bench/bench full|quick|smoke [SECTION...]
//
// doc/performance.md lists the environment variables that it reads.
#include "kit/chart.h"
#include "kit/report.h"
#include "sections.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static const Form FORMS[] = {
    {"full", .rounds = 5, .long_rounds = 2, .divisor = 1, .small = 10000},
    {"quick", .rounds = 3, .long_rounds = 1, .divisor = 10, .small = 10000},
    {"smoke", .rounds = 1, .long_rounds = 1, .divisor = 500, .small = 200},
    {0},
};

typedef struct {
  const char *name, *subject;
  void (*run)(void);
  bool on_request; // It runs only when it is named, and in the smoke test.
} Section;

static const Section SECTIONS[] = {
    {"workers", "four processes on one file, from C and from Python", .run = section_workers},
    {"file", "sets and gets on a connection that stays open", .run = section_file},
    {"first", "a new connection's first query", .run = section_first},
    {"values", "values from 256 bytes to 1 MB", .run = section_values},
    {"history", "keeping and reading the past", .run = section_history},
    {"restore", "restoring a backup", .run = section_restore},
    {"hits", "the hits of a bounded cache beside those of exact LRU", .run = section_hits},
    {"temp", "stores in temp", .run = section_temp},
    {"options", "what a size limit, tags and the wall clock cost", section_options, true},
    {"late", "loading a shuffled log", section_late, true},
    {"queue", "a queue of short-lived keys", section_queue, true},
    {"expiry", "all keys expiring at once", section_expiry, true},
    {"sequence", "new keys in ascending order", section_sequence, true},
    {"lag", "a reader that has missed many writes", section_lag, true},
    {"whole", "statements on every key", section_whole, true},
    {"huge", "`file` with ten times the keys", section_huge, true},
    {"huge-first", "`first` with ten times the keys", section_huge_first, true},
    {0},
};

static Form find_form(const char *name) {
  for (const Form *form = FORMS; form->name; form++)
    if (strcmp(form->name, name) == 0) return *form;
  fail("usage: bench full|quick|smoke [SECTION...]");
}

static const Section *find_section(const char *name) {
  for (const Section *section = SECTIONS; section->name; section++)
    if (strcmp(section->name, name) == 0) return section;
  for (const Section *section = SECTIONS; section->name; section++)
    fprintf(stderr, "  %-10s  %s\n", section->name, section->subject);
  fail("no section is named %s; choose from those above", name);
}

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

static Text machine(void) {
  struct utsname system;
  uname(&system);
  sqlite3 *db = sql_open(":memory:", true);
  sqlite3_stmt *version = sql_prepare(db, "SELECT ttl_version()");
  sql_step(version);
  Text description =
      text_of("These figures are for ttlstore %s and SQLite %s, on %s with %ld cores of %s.\n",
              (const char *)sqlite3_column_text(version, 0), sqlite3_libversion(), system.sysname,
              sysconf(_SC_NPROCESSORS_ONLN), processor(system.machine).text);
  sqlite3_finalize(version);
  sql_close(db);
  return description;
}

static Text make_folder(const char *name) {
  Text path = text_of("%s/bench/%s", variable("BUILD", "build"), name);
  if (mkdir(path.text, S_IRWXU) != 0 && errno != EEXIST) fail("%s: %s", path.text, strerror(errno));
  return path;
}

static void empty_scratch(void) {
  if (!variable("KEEP", NULL)) command_finish(command_start("rm -rf \"${SCRATCH:?}\"/*"));
}

static FILE *create_result(const char *name, const char *extension) {
  Text path = text_of("%s/%s.%s", make_folder(settings.form.name).text, name, extension);
  FILE *file = fopen(path.text, "w");
  if (!file) fail("%s: %s", path.text, strerror(errno));
  return file;
}

static void close_result(FILE *file) {
  if (fclose(file) != 0) fail("cannot write the results: %s", strerror(errno));
}

static void save(const Section *section, const Table *table) {
  FILE *file = create_result("machine", "md");
  fputs(machine().text, file);
  close_result(file);
  table_write_markdown(table, file = create_result(section->name, "md"));
  close_result(file);
  if (section->run != section_file) return;
  chart_draw(table, file = create_result("performance", "svg"));
  close_result(file);
}

// A part of a table, or another library's table, must not be published by mistake.
static bool saves_results(void) {
  return !variable("ROW", NULL) && !variable("COLUMN", NULL) && !variable("BENCH_LIBRARY", NULL);
}

// Gives the number of rows that were measured.
static size_t run_section(const Section *section, double start) {
  printf("\n[%.0f s] %s: %s\n", seconds_now() - start, section->name, section->subject);
  section->run();
  Table table = report_take_table();
  if (saves_results()) save(section, &table);
  return table.row_count;
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  Form form = find_form(argc > 1 ? argv[1] : "");
  for (int i = 2; i < argc; i++) find_section(argv[i]);
  static Text library, scratch;
  library = text_of("%s/ttlstore.%s", variable("BUILD", "build"), variable("SUFFIX", "so"));
  scratch = make_folder("scratch");
  settings = (Settings){form, variable("BENCH_LIBRARY", library.text), scratch.text};
  setenv("SCRATCH", settings.scratch, true);
  fputs(machine().text, stdout);

  empty_scratch();
  double start = seconds_now();
  size_t rows = 0;
  for (int i = 2; i < argc; i++) rows += run_section(find_section(argv[i]), start);
  for (const Section *section = SECTIONS; argc == 2 && section->name; section++)
    if (!section->on_request || strcmp(form.name, "smoke") == 0)
      rows += run_section(section, start);
  empty_scratch();
  if (!rows) fail("nothing matches ROW and COLUMN");
  printf("\nAll answers were right. It took %.0f s.\n", seconds_now() - start);
  return EXIT_SUCCESS;
}
