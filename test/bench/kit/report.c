#include "report.h"

#include <string.h>

static Table table;
static size_t current_row, current_column;

static size_t find_or_add(Text *names, size_t *count, size_t limit, const char *name) {
  for (size_t i = 0; i < *count; i++)
    if (strcmp(names[i].text, name) == 0) return i;
  if (*count == limit) fail("the table has no room for %s", name);
  names[*count] = text_of("%s", name);
  return (*count)++;
}

bool column(Text name) {
  if (!strstr(name.text, variable("COLUMN", ""))) return false;
  current_column = find_or_add(table.columns, &table.column_count, MAX_COLUMNS, name.text);
  printf("  %s\n", name.text);
  return true;
}

static void enter_row(const char *name) {
  current_row = find_or_add(table.rows, &table.row_count, MAX_ROWS, name);
}

bool row(const char *name) {
  if (!strstr(name, variable("ROW", ""))) return false;
  enter_row(name);
  return true;
}

void report(Score score, Unit unit) {
  Cell cell = table.cells[current_row][current_column] = (Cell){score, unit};
  printf("    %-44s %9s  %s against %s\n", table.rows[current_row].text, ratio_text(cell).text,
         figure(score.side[OURS], unit).text, figure(score.side[PEER], unit).text);
}

void report_also(const char *name, Score score, Unit unit) {
  enter_row(name);
  report(score, unit);
}

Table report_take_table(void) {
  Table taken = table;
  table = (Table){0};
  return taken;
}
