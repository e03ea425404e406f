// What one run of the benchmark was asked for, and how it gives up.
#ifndef BENCH_RUN_H
#define BENCH_RUN_H

#include <stddef.h>

typedef struct {
  const char *name;
  int rounds;
  size_t divisor; // Of every size and count.
  size_t small;   // The keys of a small store, which shrinks less than the rest.
} Form;

// Paths are absolute, because the run works in a scratch folder.
typedef struct {
  Form form;
  const char *library;
  const char *sources; // The folder of the benchmark's own files.
  const char *trace;   // NULL when there is none.
} Settings;

extern Settings settings;

// A size or count of the full form, shrunk to this run's form. At least 1.
size_t scaled(size_t full);

#define SMALL (settings.form.small)
#define LARGE scaled(1000000)

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

// Ends the run with a failure: for wrong answers and errors, never for a missed goal.
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

// A realloc that fails the run.
void *resize(void *memory, size_t bytes);

#endif
