// Numbers as people read them.
#ifndef BENCH_TEXT_H
#define BENCH_TEXT_H

#include "run.h"

// Returned by value, so `amount(keys).text` can be an argument and needs no freeing.
typedef struct {
  char text[200];
} Text;

typedef enum { SECONDS, BYTES, COUNT } Unit;

Text text_of(const char *format, ...) PRINTF_LIKE(1);

// 500, 10k, 1M.
Text amount(size_t count);

// 1.25 µs, 190 MB, 63,917.
Text figure(double value, Unit unit);

// 0.25x, 3.1x, 1,200x.
Text multiple(double ratio);

#endif
