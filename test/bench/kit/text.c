#include "text.h"

#include <math.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>

Text text_of(const char *format, ...) {
  Text result;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(result.text, sizeof result.text, format, arguments);
  va_end(arguments);
  return result;
}

// Three digits, or all that stand before the point.
static Text digits(double value) {
  if (value < 100) return text_of("%.3g", value);
  Text result;
  sqlite3_snprintf(sizeof result.text, result.text, "%,lld", llround(value));
  return result;
}

// The suffixes go up by thousands, and end with NULL.
static Text with_suffix(double value, const char *const *suffix) {
  for (; value >= 999.5 && suffix[1]; suffix++) value /= 1000;
  return text_of("%s%s", digits(value).text, *suffix);
}

Text amount(size_t count) {
  return with_suffix((double)count, (const char *[]){"", "k", "M", NULL});
}

Text figure(double value, Unit unit) {
  if (unit == COUNT) return digits(value);
  if (unit == BYTES) return with_suffix(value, (const char *[]){" B", " KB", " MB", " GB", NULL});
  return with_suffix(value * 1e9, (const char *[]){" ns", " µs", " ms", " s", NULL});
}

Text multiple(double ratio) {
  return ratio < 1 ? text_of("%.2gx", ratio) : text_of("%sx", digits(ratio).text);
}
