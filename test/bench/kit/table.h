// The results of one section, and the forms in which people read them.
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "race.h"

enum { MAX_ROWS = 12, MAX_COLUMNS = 4 };

// Less is better, except of hits. An empty cell has no unit.
typedef enum { NO_UNIT, SECONDS, BYTES, HITS } Unit;

typedef struct {
  Score score;
  Unit unit;
} Cell;

typedef struct {
  Text rows[MAX_ROWS], columns[MAX_COLUMNS];
  size_t row_count, column_count;
  Cell cells[MAX_ROWS][MAX_COLUMNS];
} Table;

// A ratio above 1 means that ttlstore is ahead.
double cell_ratio(Cell cell);

// These give text such as "10k", "1.25 µs" and "3.1x".
Text amount(size_t count);
Text figure(double value, Unit unit);
Text ratio_text(Cell cell);

void table_write_markdown(const Table *table, FILE *file);

#endif
