#include "run.h"

#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

Settings settings;

size_t scaled(size_t full) {
  return (full + settings.form.divisor - 1) / settings.form.divisor;
}

const char *variable(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value && *value ? value : otherwise;
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("bench: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

Text text_of(const char *format, ...) {
  Text result;
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(result.text, sizeof result.text, format, arguments);
  va_end(arguments);
  if (length >= (int)sizeof result.text) fail("too long: %s", result.text);
  return result;
}

void *resize(void *memory, size_t bytes) {
  void *resized = realloc(memory, bytes ? bytes : 1);
  if (!resized) fail("out of memory");
  return resized;
}

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

FILE *command_start(const char *command) {
  FILE *output = popen(command, "r");
  if (!output) fail("cannot start %s", command);
  return output;
}

void command_finish(FILE *output) {
  if (pclose(output) != 0) fail("a command has failed");
}
