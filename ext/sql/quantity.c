#include "sql/quantity.h"

#define LARGEST_SAFE_REAL 9223372036854774784.0 /* the last below 2^63 */

#define SECOND_MS 1000.0
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Each list of units ends with a NULL name. */
typedef struct {
  const char *names; /* There are spaces between them. */
  double scale;      /* Months and years have no one length, so 0 says that only none will do. */
} QuantityUnit;

static const QuantityUnit quantity_time_units[] = {
    {"ns nanosecond nanoseconds", 1e-6},
    {"us \xc2\xb5s \xce\xbcs microsecond microseconds", 1e-3},
    {"ms msec msecs millisecond milliseconds", 1},
    {"s sec secs second seconds", SECOND_MS},
    {"m min mins minute minutes", MINUTE_MS},
    {"h hr hrs hour hours", HOUR_MS},
    {"d day days", DAY_MS},
    {"w week weeks", 7 * DAY_MS},
    {"mon mons year years", 0},
    {0}};
static const QuantityUnit quantity_iso_date_units[] = {
    {"y m", 0}, {"w", 7 * DAY_MS}, {"d", DAY_MS}, {0}};
static const QuantityUnit quantity_iso_time_units[] = {
    {"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {0}};
static const QuantityUnit quantity_byte_units[] = {{"b byte bytes", 1},  {"k kb kib", 0x1p10},
                                                   {"m mb mib", 0x1p20}, {"g gb gib", 0x1p30},
                                                   {"t tb tib", 0x1p40}, {0}};
static const QuantityUnit quantity_share_units[] = {{"% percent", TTL_JITTER_WHOLE / 100.0}, {0}};

static bool quantity_is_blank(uint8_t byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool quantity_is_unit_letter(uint8_t byte) {
  return byte == '%' || byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

TtlValue text_slice(TtlValue text, size_t start, size_t end) {
  return (TtlValue){TTL_TEXT, end - start, .bytes = text.bytes + start};
}

TtlValue text_trimmed(TtlValue text) {
  size_t start = 0, end = text.size;
  while (start < end && quantity_is_blank(text.bytes[start])) start++;
  while (start < end && quantity_is_blank(text.bytes[end - 1])) end--;
  return text_slice(text, start, end);
}

bool text_take(TtlValue *text, const char *prefix) {
  size_t size = strlen(prefix);
  if (size > text->size || sqlite3_strnicmp(prefix, (const char *)text->bytes, (int)size))
    return false;
  *text = text_slice(*text, size, text->size);
  return true;
}

/* Returns the place of the first of these bytes, or else the size. */
static size_t text_find(TtlValue text, const char *bytes) {
  size_t place = 0;
  while (place < text.size && !(text.bytes[place] && strchr(bytes, text.bytes[place]))) place++;
  return place;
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

static bool quantity_round_real(double real, int64_t *integer) {
  return quantity_scale(&(TtlValue){TTL_REAL, .real = real}, 1, true, integer);
}

/* Reads a number that is not negative. */
static bool quantity_read_amount(TtlValue value, double *amount) {
  ttl_read_number(&value, &value);
  if (value.type != TTL_INTEGER && value.type != TTL_REAL) return false;
  *amount = value.type == TTL_REAL ? value.real : (double)value.integer;
  return *amount >= 0;
}

/* Adds numbers that each have a unit after them, as in '1h 30m', to `*sum`. */
static bool quantity_add_units(TtlValue text, const QuantityUnit *units, double *sum) {
  text = text_trimmed(text);
  for (size_t start = 0, split, end; start < text.size; start = end) {
    for (split = start; split < text.size && !quantity_is_unit_letter(text.bytes[split]);) split++;
    for (end = split; end < text.size && quantity_is_unit_letter(text.bytes[end]);) end++;
    const QuantityUnit *unit = units;
    while (unit->names && !text_is_one_of(text_slice(text, split, end), unit->names)) unit++;
    double amount;
    if (!unit->names || !quantity_read_amount(text_slice(text, start, split), &amount))
      return false;
    if (amount > 0 && unit->scale == 0) return false;
    *sum += amount * unit->scale;
    end += end + 1 < text.size && text.bytes[end] == ',' && quantity_is_blank(text.bytes[end + 1]);
  }
  return true;
}

static bool quantity_sum_of_units(const TtlValue *value, const QuantityUnit *units, int64_t *sum) {
  double real = 0;
  return value->type == TTL_TEXT && text_trimmed(*value).size &&
         quantity_add_units(*value, units, &real) && quantity_round_real(real, sum);
}

/* Adds what follows the P of an ISO 8601 duration, where M is months before the T and minutes after
 * it. */
static bool quantity_add_iso_duration(TtlValue text, double *ms) {
  size_t split = text_find(text, "Tt");
  TtlValue time = text_slice(text, split, text.size);
  bool has_part = text_take(&time, "T") ? time.size : text.size;
  return has_part && quantity_add_units(text_slice(text, 0, split), quantity_iso_date_units, ms) &&
         quantity_add_units(time, quantity_iso_time_units, ms);
}

/* Adds hours:minutes:seconds. All three are needed, since '1:30' could be either pair. PostgreSQL
 * may put a sign before them, as in '1 day -01:00:00'. */
static bool quantity_add_clock_reading(TtlValue text, double *ms) {
  double scale = text_take(&text, "-") ? -HOUR_MS : HOUR_MS, amount;
  for (int field = 0; field < 3; field++) {
    size_t end = text_find(text, ":");
    if (!quantity_read_amount(text_slice(text, 0, end), &amount) || (field && amount >= 60))
      return false;
    *ms += amount * scale;
    scale /= 60;
    text = text_slice(text, end, text.size);
    if (field < 2 && !text_take(&text, ":")) return false;
  }
  return !text.size;
}

static bool quantity_add_duration_text(TtlValue text, double *ms) {
  text = text_trimmed(text);
  if (text_take(&text, "P")) return quantity_add_iso_duration(text, ms);
  text_take(&text, "@ "); /* PostgreSQL's verbose style starts so. */
  size_t start = text_find(text, ":");
  if (start == text.size) return text.size && quantity_add_units(text, quantity_time_units, ms);
  while (start && !quantity_is_blank(text.bytes[start - 1])) start--;
  if (!quantity_add_clock_reading(text_slice(text, start, text.size), ms)) return false;
  /* The days come first: '2 days,' in Python, '2 days' in PostgreSQL, '2' in standard SQL. */
  TtlValue days = text_trimmed(text_slice(text, 0, start));
  days.size -= days.size && days.bytes[days.size - 1] == ',';
  double count;
  if (!quantity_read_amount(days, &count)) return quantity_add_units(days, quantity_time_units, ms);
  *ms += count * DAY_MS;
  return true;
}

bool quantity_span(const TtlValue *value, bool wall_clock, int64_t *span) {
  if (!wall_clock) return quantity_scale(value, 1, false, span) && *span >= 0;
  double seconds, ms = 0;
  if (quantity_read_amount(*value, &seconds)) {
    ms = seconds * SECOND_MS;
  } else if (value->type != TTL_TEXT || !quantity_add_duration_text(*value, &ms)) {
    return false;
  }
  return ms >= 0 && quantity_round_real(ms > 0 && ms < 1 ? 1 : ms, span);
}

bool quantity_duration(const TtlValue *value, bool wall_clock, int64_t *duration) {
  return quantity_span(value, wall_clock, duration) && *duration > 0;
}

bool quantity_size(const TtlValue *value, bool in_bytes, int64_t *size) {
  bool read = quantity_scale(value, 1, false, size) ||
              (in_bytes && quantity_sum_of_units(value, quantity_byte_units, size));
  return read && *size > 0;
}

/* A bare number other than 0 could be meant as a percentage or as a fraction. */
bool quantity_share(const TtlValue *value, int64_t *share) {
  if (quantity_scale(value, 1, false, share)) return *share == 0;
  return quantity_sum_of_units(value, quantity_share_units, share) && *share <= TTL_JITTER_WHOLE;
}
