// An SVG chart of ratios: bars that leave 1x on a logarithmic scale, grouped by peer.
#ifndef BENCH_CHART_H
#define BENCH_CHART_H

#include "text.h"

#include <stdio.h>

typedef struct {
  Text label, peer;
  double ratio;
} Bar;

void chart_draw(FILE *svg, const Bar *bars, size_t count);

#endif
