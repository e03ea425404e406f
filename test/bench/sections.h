// The sections of the benchmark, one a file, and the kit that they are written with.
#ifndef BENCH_SECTIONS_H
#define BENCH_SECTIONS_H

#include "kit/data.h"
#include "kit/program.h"
#include "kit/query.h"
#include "kit/report.h"

typedef struct {
  const char *name, *title;
  const char *method; // Markdown that stands above the section's table.
  void (*run)(void);
} Section;

extern const Section TRACE_SECTION, TEMP_SECTION, FILE_SECTION, FLOOR_SECTION, OPEN_SECTION,
    COUNT_SECTION, RANGES_SECTION, OPTIONS_SECTION, SHAPES_SECTION, HISTORY_SECTION,
    BACKUPS_SECTION, LATE_SECTION, MEMORY_SECTION, CHURN_SECTION, GROWTH_SECTION, LATENCY_SECTION,
    PROCESSES_SECTION, SERVER_SECTION, DISKCACHE_SECTION, SHELL_SECTION, HUGE_SECTION;

#endif
