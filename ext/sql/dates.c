/*
 * SQLite reads only one spelling of a date, so this file finds the fields in the others and leaves
 * the calendar to SQLite. It reads:
 *
 *   2030-01-31 12:00:00.123456789 +0100 CET    ISO 8601 and its relatives, with any usual offset
 *   20300131T120000Z                           the basic form of ISO 8601
 *   Thu, 31 Jan 2030 12:00:00 GMT              HTTP, mail and JavaScript's toUTCString()
 *   Thu Jan 31 2030 12:00:00 GMT+0100 (CET)    JavaScript's toString()
 *   Thu Jan 31 12:00:00 UTC 2030               C's ctime() and Java's Date
 *
 * A zone's name with no offset is refused unless it is UTC, because names such as CST and IST each
 * stand for several zones.
 */
#include "sql/dates.h"

#include "host/error.h"
#include "host/statement.h"
#include "sql/quantity.h"

#define LARGEST_OFFSET_HOURS 18 /* as in Java */

typedef struct {
  int year, month, day, hour, minute, second, ms;
  int offset_seconds;
} DateFields;

static bool dates_starts_with_digit(const TtlValue *text) {
  return text->size && text->bytes[0] >= '0' && text->bytes[0] <= '9';
}

static bool dates_take_digits(TtlValue *text, int fewest, int most, int *number) {
  int count = 0;
  for (*number = 0; count < most && dates_starts_with_digit(text); count++) {
    *number = *number * 10 + text->bytes[0] - '0';
    *text = text_slice(*text, 1, text->size);
  }
  return count >= fewest;
}

/* Takes one of a list of three-letter names, and returns its place counted from 1, or else 0. */
static int dates_take_short_name(TtlValue *text, const char *names) {
  for (int place = 1; *names; place++, names += 3) {
    if (text_take(text, (char[]){names[0], names[1], names[2], 0})) return place;
  }
  return 0;
}

static bool dates_take_month(TtlValue *text, DateFields *date) {
  date->month = dates_take_short_name(text, "JanFebMarAprMayJunJulAugSepOctNovDec");
  *text = text_trimmed(*text);
  return date->month;
}

static bool dates_take_field(TtlValue *text, int fewest, int most, int *number) {
  bool found = dates_take_digits(text, fewest, most, number);
  *text = text_trimmed(*text);
  return found;
}

/* Rounds to the millisecond, which may give 1000. */
static bool dates_take_fraction(TtlValue *text, int *ms) {
  if (!dates_starts_with_digit(text)) return false;
  int ten_thousandths = 0, digit;
  for (int weight = 1000; dates_take_digits(text, 1, 1, &digit); weight /= 10)
    ten_thousandths += digit * weight;
  *ms = (ten_thousandths + 5) / 10;
  return true;
}

static bool dates_take_time_of_day(TtlValue *text, const char *separator, DateFields *date) {
  if (!dates_take_digits(text, 2, 2, &date->hour) || !text_take(text, separator) ||
      !dates_take_digits(text, 2, 2, &date->minute)) {
    return false;
  }
  if (*separator ? !text_take(text, separator) : !dates_starts_with_digit(text)) return true;
  if (!dates_take_digits(text, 2, 2, &date->second)) return false;
  return !(text_take(text, ".") || text_take(text, ",")) || dates_take_fraction(text, &date->ms);
}

/* Takes what follows the sign: hours, and perhaps minutes and seconds, with or without colons. */
static bool dates_take_offset(TtlValue *text, int *seconds) {
  int part;
  if (!dates_take_digits(text, 2, 2, &part) || part > LARGEST_OFFSET_HOURS) return false;
  *seconds = part * 3600;
  for (int unit = 60; unit && (text_take(text, ":") || dates_starts_with_digit(text)); unit /= 60) {
    if (!dates_take_digits(text, 2, 2, &part) || part > 59) return false;
    *seconds += part * unit;
  }
  return true;
}

/* Takes the zone if there is one, and says whether it was well formed. */
static bool dates_take_zone(TtlValue *text, DateFields *date, bool *has_zone) {
  *text = text_trimmed(*text);
  *has_zone = text_take(text, "Z") || text_take(text, "UTC") || text_take(text, "GMT");
  bool is_west = text_take(text, "-");
  if (is_west || text_take(text, "+")) {
    if (!dates_take_offset(text, &date->offset_seconds)) return false;
    if (is_west) date->offset_seconds = -date->offset_seconds;
    *has_zone = true;
  }
  *text = text_trimmed(*text);
  return true;
}

/* After an offset, a zone's name adds nothing: Java's [Europe/Paris], JavaScript's (CET), or Go's
 * CET or +03. Go may also append a reading of its monotonic clock, as in m=+0.5. */
static bool dates_is_zone_remark(TtlValue text) {
  if (text_take(&text, "[")) return text.size && text.bytes[text.size - 1] == ']';
  if (text_take(&text, "(")) return text.size && text.bytes[text.size - 1] == ')';
  size_t end = 0;
  while (end < text.size && text.bytes[end] != ' ') end++;
  TtlValue name = text_slice(text, 0, end), rest = text_trimmed(text_slice(text, end, text.size));
  /* PostgreSQL marks an era in the same place. */
  bool is_name = end >= 3 && end <= 5 && !dates_starts_with_digit(&name);
  return is_name && (!rest.size || text_take(&rest, "m="));
}

static bool dates_read_final_zone(TtlValue text, DateFields *date) {
  bool has_zone;
  return dates_take_zone(&text, date, &has_zone) &&
         (!text.size || (has_zone && dates_is_zone_remark(text)));
}

static bool dates_read_numeric_date(TtlValue text, DateFields *date) {
  if (!dates_take_digits(&text, 4, 4, &date->year)) return false;
  bool has_dashes = text_take(&text, "-");
  if (!dates_take_digits(&text, 2, 2, &date->month) || text_take(&text, "-") != has_dashes ||
      !dates_take_field(&text, 2, 2, &date->day)) {
    return false;
  }
  text_take(&text, "T");
  text = text_trimmed(text);
  return !text.size || (dates_take_time_of_day(&text, has_dashes ? ":" : "", date) &&
                        dates_read_final_zone(text, date));
}

static bool dates_read_worded_date(TtlValue text, DateFields *date) {
  if (dates_take_short_name(&text, "MonTueWedThuFriSatSun")) text_take(&text, ",");
  text = text_trimmed(text);
  bool has_day = dates_starts_with_digit(&text)
                     ? dates_take_field(&text, 1, 2, &date->day) && dates_take_month(&text, date)
                     : dates_take_month(&text, date) && dates_take_field(&text, 1, 2, &date->day);
  if (!has_day) return false;
  bool year_is_last = text.size > 2 && text.bytes[2] == ':', has_zone;
  if (year_is_last) {
    return dates_take_time_of_day(&text, ":", date) && dates_take_zone(&text, date, &has_zone) &&
           dates_take_field(&text, 4, 4, &date->year) && !text.size;
  }
  return dates_take_field(&text, 4, 4, &date->year) &&
         (!text.size ||
          (dates_take_time_of_day(&text, ":", date) && dates_read_final_zone(text, date)));
}

static bool dates_read_fields(TtlValue text, DateFields *date) {
  *date = (DateFields){0};
  if (dates_read_numeric_date(text, date)) return true;
  *date = (DateFields){0};
  return dates_read_worded_date(text, date);
}

/* Sets `*is_date` unless a field is out of its range. Left alone, SQLite would read 30 February as
 * a day in March. */
static int dates_count_seconds(Connection *connection, sqlite3_stmt **statement,
                               const DateFields *date, bool *is_date, int64_t *seconds) {
  char text[sizeof "2030-01-31 12:00:00"];
  sqlite3_snprintf(sizeof text, text, "%04d-%02d-%02d %02d:%02d:%02d", date->year, date->month,
                   date->day, date->hour, date->minute, date->second);
  TRY(statement_prepare(connection, statement,
                        "SELECT iif(date(substr(?1, 1, 10), '0 days') = substr(?1, 1, 10), "
                        "unixepoch(?1), NULL)"));
  sqlite3_bind_text(*statement, 1, text, -1, SQLITE_STATIC);
  int code = sqlite3_step(*statement) == SQLITE_ROW ? SQLITE_OK : error_from_sqlite(connection);
  *is_date = sqlite3_column_type(*statement, 0) != SQLITE_NULL;
  *seconds = sqlite3_column_int64(*statement, 0);
  sqlite3_reset(*statement);
  sqlite3_clear_bindings(*statement);
  return code;
}

int dates_read(Connection *connection, sqlite3_stmt **statement, TtlValue text, bool *is_date,
               int64_t *ms) {
  DateFields date;
  int64_t seconds;
  if (!dates_read_fields(text_trimmed(text), &date)) {
    /* These are PostgreSQL's names for the ends of time. */
    *is_date = text_is(&text, "infinity -infinity");
    *ms = text_is(&text, "infinity") ? TTL_MAX_WALL_MS : TTL_MIN_WALL_MS;
    return SQLITE_OK;
  }
  TRY(dates_count_seconds(connection, statement, &date, is_date, &seconds));
  /* Rounding or an offset can take a language's largest or smallest date just out of range. */
  *ms = (seconds - date.offset_seconds) * 1000 + date.ms;
  if (*ms > TTL_MAX_WALL_MS) *ms = TTL_MAX_WALL_MS;
  if (*ms < TTL_MIN_WALL_MS) *ms = TTL_MIN_WALL_MS;
  return SQLITE_OK;
}
