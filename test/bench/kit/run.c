#include "run.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

Settings settings;

size_t scaled(size_t full) {
  return (full + settings.form.divisor - 1) / settings.form.divisor;
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("\nbench: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

void *resize(void *memory, size_t bytes) {
  void *resized = realloc(memory, bytes ? bytes : 1);
  if (!resized) fail("out of memory");
  return resized;
}
