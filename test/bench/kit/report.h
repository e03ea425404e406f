// The results: on the terminal as they come, and in NAME.md and NAME.svg.
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "race.h"
#include "text.h"

#include <stdbool.h>

typedef struct {
  Score score;
  Unit unit;
  const char *peer; // NULL is the plain table.
  double goal;      // The least that the peer's figure over ours should be.
  double limit;     // The most that our figure should be.
  bool headline;    // Drawn in the chart.
} Row;

// Creates the files in the working directory, which may change afterwards.
void report_open(const char *name);

void report_section(const char *title, const char *method, const char *position);
void report(Row row, const char *format, ...) PRINTF_LIKE(2);

// Says why a section or a part of it did not run.
void report_skip(const char *reason);

void report_close(void);

// A line on the terminal that the next one replaces.
void progress(const char *format, ...) PRINTF_LIKE(1);

#endif
