#include "report.h"

#include "chart.h"
#include "machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char METHOD[] =
    "Each ratio is the peer's figure over ours, so above 1x ttlstore is ahead. Times are for one\n"
    "operation: the median of rounds in which the sides take turns, with answers checked. Unless\n"
    "a row says otherwise, keys have 16 bytes and values 64, keys are drawn uniformly, ttls are\n"
    "random and outlast the run, and the store has a manual clock and `history=none`. The plain\n"
    "table is WITHOUT ROWID (a rowid table for integer keys and long rows), has an index on the\n"
    "deadline, and is built in sorted order. Both sides use prepared statements, WAL mode,\n"
    "`synchronous=NORMAL`, a 256 MB page cache and 2 GB of mmap.";

static struct {
  FILE *markdown, *chart;
  bool in_table;
  int goals, met;
  Bar *bars;
  size_t bar_count;
} results;

static FILE *create(const char *name, const char *extension) {
  FILE *file = fopen(text_of("%s.%s", name, extension).text, "w");
  if (!file) fail("cannot write %s.%s", name, extension);
  return file;
}

static void clear_progress(void) {
  if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

void progress(const char *format, ...) {
  if (!isatty(STDERR_FILENO)) return;
  va_list arguments;
  va_start(arguments, format);
  fputs("\r\033[K  ... ", stderr);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
}

static void paragraph(const char *text) {
  clear_progress();
  printf("%s\n", text);
  fprintf(results.markdown, "\n%s\n", text);
  results.in_table = false;
}

void report_open(const char *name) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  results.markdown = create(name, "md");
  results.chart = create(name, "svg");
  fprintf(results.markdown, "![The headline ratios](%s.svg)\n", name);
  paragraph(machine_description().text);
  if (settings.form.divisor > 1)
    paragraph(text_of("This is the %s form, at 1/%zu of the sizes for which the goals are set.",
                      settings.form.name, settings.form.divisor)
                  .text);
  fprintf(results.markdown, "\n%s\n", METHOD);
}

void report_section(const char *title, const char *method, const char *position) {
  clear_progress();
  printf("\n%s: %s\n", position, title);
  fprintf(results.markdown, "\n### %s\n\n%s\n", title, method);
  results.in_table = false;
}

void report_skip(const char *reason) {
  paragraph(reason);
}

// Pads by characters, where printf would count the two bytes of µ.
static void print_figure(const char *text) {
  printf(" %*s", strstr(text, "µ") ? 10 : 9, text);
}

static void print_cells(const char *label, const char *ours, const char *peer, const char *ratio,
                        const char *goal, const char *met, const char *peer_name) {
  printf("  %-62s", label);
  print_figure(ours);
  print_figure(peer);
  printf(" %9s %9s  %-6s %s\n", ratio, goal, met, peer_name);
  fprintf(results.markdown, "| %s | %s | %s | %s | %s | %s | %s |\n", label, ours, peer, ratio,
          goal, met, peer_name);
}

static void begin_table(void) {
  fputc('\n', results.markdown);
  print_cells("measure", "ttlstore", "peer", "ratio", "goal", "met", "the peer");
  fputs("|---|--:|--:|--:|--:|---|---|\n", results.markdown);
  results.in_table = true;
}

static Text goal_of(const Row *row) {
  if (row->limit > 0) return text_of("<= %s", figure(row->limit, row->unit).text);
  return row->goal > 0 ? multiple(row->goal) : (Text){""};
}

static const char *judge(const Row *row, double ratio) {
  if (row->limit <= 0 && row->goal <= 0) return "";
  bool met = row->limit > 0 ? row->score.ours <= row->limit : ratio >= row->goal;
  results.goals++;
  results.met += met;
  return met ? "yes" : "NO";
}

void report(Row row, const char *format, ...) {
  Text label;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(label.text, sizeof label.text, format, arguments);
  va_end(arguments);

  double ratio = row.score.peer / row.score.ours;
  const char *peer = row.peer ? row.peer : "plain table";
  clear_progress();
  if (!results.in_table) begin_table();
  print_cells(label.text, figure(row.score.ours, row.unit).text,
              figure(row.score.peer, row.unit).text, multiple(ratio).text, goal_of(&row).text,
              judge(&row, ratio), peer);
  if (row.headline) {
    results.bars = resize(results.bars, (results.bar_count + 1) * sizeof(Bar));
    results.bars[results.bar_count++] = (Bar){label, text_of("%s", peer), ratio};
  }
}

void report_close(void) {
  putchar('\n');
  paragraph(text_of("%d of %d goals are met.", results.met, results.goals).text);
  chart_draw(results.chart, results.bars, results.bar_count);
  if (fclose(results.markdown) != 0 || fclose(results.chart) != 0) fail("cannot write the results");
}
