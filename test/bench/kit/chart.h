#ifndef BENCH_CHART_H
#define BENCH_CHART_H

#include "table.h"

// Writes an SVG with a bar in the place of each cell. Bars leave 1x on a logarithmic scale.
void chart_draw(const Table *table, FILE *svg);

#endif
