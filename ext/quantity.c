#include "quantity.h"

#define LARGEST_SAFE_REAL 9223372036854774784.0 /* the last below 2^63 */

/* Each list of units ends with a NULL name. */
typedef struct {
  const char *names; /* with spaces between */
  int64_t scale;
} Unit;

static const Unit time_units[] = {{"ms msec msecs millisecond milliseconds", 1},
                                  {"s sec secs second seconds", 1000},
                                  {"m min mins minute minutes", 60000},
                                  {"h hr hrs hour hours", 3600000},
                                  {"d day days", 86400000},
                                  {"w week weeks", 604800000},
                                  {0}};
static const Unit byte_units[] = {{"b byte bytes", 1},
                                  {"k kb kib", INT64_C(1) << 10},
                                  {"m mb mib", INT64_C(1) << 20},
                                  {"g gb gib", INT64_C(1) << 30},
                                  {"t tb tib", INT64_C(1) << 40},
                                  {0}};
static const Unit share_units[] = {{"% percent", TTL_JITTER_WHOLE / 100}, {0}};

static bool is_blank(uint8_t byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_unit_letter(uint8_t byte) {
  return byte == '%' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

TtlValue text_slice(TtlValue text, size_t start, size_t end) {
  return (TtlValue){TTL_TEXT, end - start, .bytes = text.bytes + start};
}

TtlValue text_trimmed(TtlValue text) {
  size_t start = 0, end = text.size;
  while (start < end && is_blank(text.bytes[start])) start++;
  while (start < end && is_blank(text.bytes[end - 1])) end--;
  return text_slice(text, start, end);
}

static bool text_is_one_of(TtlValue text, const char *words) {
  for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' ')) {
    if (size == text.size && !sqlite3_strnicmp(words, (const char *)text.bytes, (int)size))
      return true;
  }
  return false;
}

bool text_is(const TtlValue *value, const char *words) {
  return value->type == TTL_TEXT && text_is_one_of(text_trimmed(*value), words);
}

bool quantity_scale(const TtlValue *value, int64_t scale, bool may_round, int64_t *scaled) {
  TtlValue number = *value;
  ttl_read_number(value, &number);
  if (number.type == TTL_INTEGER) return !__builtin_mul_overflow(number.integer, scale, scaled);
  if (number.type != TTL_REAL) return false;
  double real = number.real * (double)scale;
  if (!(real >= -LARGEST_SAFE_REAL && real <= LARGEST_SAFE_REAL)) return false;
  *scaled = (int64_t)real;
  double fraction = real - (double)*scaled;
  *scaled += (fraction >= 0.5) - (fraction <= -0.5);
  return may_round || fraction == 0;
}

/* Adds up one or more numbers, each with a unit after it, as in '1h 30m'. */
static bool sum_of_units(const TtlValue *value, const Unit *units, int64_t *sum) {
  if (value->type != TTL_TEXT) return false;
  TtlValue text = text_trimmed(*value);
  *sum = 0;
  for (size_t start = 0, split, end; start < text.size; start = end) {
    for (split = start; split < text.size && !is_unit_letter(text.bytes[split]);) split++;
    for (end = split; end < text.size && is_unit_letter(text.bytes[end]);) end++;
    const Unit *unit = units;
    while (unit->names && !text_is_one_of(text_slice(text, split, end), unit->names)) unit++;
    TtlValue number = text_slice(text, start, split);
    int64_t part;
    if (!unit->names || !quantity_scale(&number, unit->scale, true, &part) || part < 0)
      return false;
    if (__builtin_add_overflow(*sum, part, sum)) return false;
  }
  return text.size > 0;
}

bool quantity_duration(const TtlValue *value, bool wall_clock, int64_t *duration) {
  bool read = quantity_scale(value, wall_clock ? 1000 : 1, wall_clock, duration) ||
              (wall_clock && sum_of_units(value, time_units, duration));
  return read && *duration > 0;
}

bool quantity_size(const TtlValue *value, bool in_bytes, int64_t *size) {
  bool read =
      quantity_scale(value, 1, false, size) || (in_bytes && sum_of_units(value, byte_units, size));
  return read && *size > 0;
}

/* A bare number other than 0 could be meant as a percentage or as a fraction. */
bool quantity_share(const TtlValue *value, int64_t *share) {
  if (quantity_scale(value, 1, false, share)) return *share == 0;
  return sum_of_units(value, share_units, share) && *share <= TTL_JITTER_WHOLE;
}
