// What one run of the benchmark was asked for, and the small tools that every part of it uses.
#ifndef BENCH_RUN_H
#define BENCH_RUN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct {
  const char *name;
  int rounds;      // The turns that each side takes in a race.
  int long_rounds; // The same, where a turn takes seconds.
  size_t divisor;  // Every size and count is divided by this.
  size_t small;    // The keys of a small store, which shrinks less than the rest.
} Form;

typedef struct {
  Form form;
  const char *library;
  const char *scratch; // The folder for databases.
} Settings;

extern Settings settings;

// Shrinks a size or count of the full form to this run's form. The result is at least 1.
size_t scaled(size_t full);

#define SMALL (settings.form.small)
#define LARGE scaled(1000000)

// Gives an environment variable, or `otherwise` if it is unset or empty.
const char *variable(const char *name, const char *otherwise);

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

// Ends the run after a wrong answer or an error. A slow result is never a failure.
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

// Text is returned by value, so `amount(keys).text` can be an argument and needs no freeing.
typedef struct {
  char text[512];
} Text;

Text text_of(const char *format, ...) PRINTF_LIKE(1);

// This is realloc, but it fails the run when memory runs out.
void *resize(void *memory, size_t bytes);

double seconds_now(void);

// Starts a shell command and gives its output. Pass paths to it in the environment, where they need
// no quoting. command_finish closes the stream, and fails the run unless the command succeeded.
FILE *command_start(const char *command);
void command_finish(FILE *output);

#endif
