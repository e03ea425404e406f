#include "table.h"

#include <math.h>

// Gives three digits, or all that stand before the point.
static Text digits(double value) {
  if (value < 100) return text_of("%.3g", value);
  Text result;
  sqlite3_snprintf(sizeof result.text, result.text, "%,lld", llround(value));
  return result;
}

// The suffixes go up by thousands, and end with NULL.
static Text with_suffix(double value, const char *const *suffix) {
  for (; value >= 999.5 && suffix[1]; suffix++) value /= 1000;
  return text_of("%s%s", digits(value).text, *suffix);
}

Text amount(size_t count) {
  return with_suffix((double)count, (const char *[]){"", "k", "M", NULL});
}

Text figure(double value, Unit unit) {
  if (unit == HITS) return digits(value);
  if (unit == BYTES) return with_suffix(value, (const char *[]){" B", " KB", " MB", " GB", NULL});
  return with_suffix(value * 1e9, (const char *[]){" ns", " µs", " ms", " s", NULL});
}

double cell_ratio(Cell cell) {
  double ours = cell.score.side[OURS], peer = cell.score.side[PEER];
  return cell.unit == HITS ? ours / peer : peer / ours;
}

Text ratio_text(Cell cell) {
  double ratio = cell_ratio(cell);
  if (cell.unit == HITS) return text_of("%.2f%%", 100 * ratio);
  return ratio < 1 ? text_of("%.2gx", ratio) : text_of("%sx", digits(ratio).text);
}

void table_write_markdown(const Table *table, FILE *file) {
  fputs("| |", file);
  for (size_t column = 0; column < table->column_count; column++)
    fprintf(file, " %s |", table->columns[column].text);
  fputs("\n|---|", file);
  for (size_t column = 0; column < table->column_count; column++) fputs("--:|", file);
  for (size_t row = 0; row < table->row_count; row++) {
    fprintf(file, "\n| %s |", table->rows[row].text);
    for (size_t column = 0; column < table->column_count; column++) {
      Cell cell = table->cells[row][column];
      if (cell.unit)
        fprintf(file, " **%s** (%s)", ratio_text(cell).text,
                figure(cell.score.side[OURS], cell.unit).text);
      fputs(" |", file);
    }
  }
  fputc('\n', file);
}
