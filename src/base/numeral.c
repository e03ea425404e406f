/* Reading numbers from text. libc's readers are no use here: they follow the locale. */
#include "base/key.h"

#define MAX_EXPONENT 400 /* past the range of a real */

typedef struct {
  uint64_t digits;
  int64_t exponent; /* the number is digits * 10^exponent */
  bool seen, inexact;
} Decimal;

static bool accept_either(Reader *reader, char a, char b) {
  bool found = !reader_done(reader) && (*reader->at == (uint8_t)a || *reader->at == (uint8_t)b);
  reader->at += found;
  return found;
}

static void skip_spaces(Reader *reader) {
  while (!reader_done(reader) && (*reader->at == ' ' || (*reader->at >= 9 && *reader->at <= 13))) {
    reader->at++;
  }
}

static bool read_minus(Reader *reader) {
  return accept_either(reader, '-', '+') && reader->at[-1] == '-';
}

static void read_digits(Reader *reader, Decimal *decimal, bool fraction) {
  for (; !reader_done(reader) && *reader->at >= '0' && *reader->at <= '9'; reader->at++) {
    unsigned digit = *reader->at - (unsigned)'0';
    bool fits = decimal->digits < UINT64_MAX / 10 - 1;
    if (fits) decimal->digits = decimal->digits * 10 + digit;
    decimal->exponent += !fits - fraction;
    decimal->inexact |= !fits && digit;
    decimal->seen = true;
  }
}

static TtlValue decimal_value(Decimal decimal, bool negative) {
  for (; decimal.exponent < 0 && decimal.digits % 10 == 0; decimal.exponent++) decimal.digits /= 10;
  for (; decimal.exponent > 0 && decimal.digits <= INT64_MAX / 10; decimal.exponent--) {
    decimal.digits *= 10;
  }
  if (!decimal.exponent && !decimal.inexact && decimal.digits <= (uint64_t)INT64_MAX + negative) {
    return integer_value((int64_t)(negative ? 0 - decimal.digits : decimal.digits));
  }
  double real = (double)decimal.digits;
  for (; decimal.exponent > 0; decimal.exponent--) real *= 10;
  for (; decimal.exponent < 0; decimal.exponent++) real /= 10;
  return (TtlValue){.type = TTL_REAL, .size = sizeof real, .real = negative ? -real : real};
}

bool ttl_read_number(const TtlValue *text, TtlValue *number) {
  if (text->type != TTL_TEXT || !text->size || text->bytes[0] > '9') return false;
  Reader reader = reader_of(text->bytes, text->size);
  Decimal decimal = {0};
  skip_spaces(&reader);
  bool negative = read_minus(&reader);
  read_digits(&reader, &decimal, false);
  if (accept_either(&reader, '.', '.')) read_digits(&reader, &decimal, true);
  if (accept_either(&reader, 'e', 'E')) {
    Decimal power = {0};
    bool down = read_minus(&reader);
    read_digits(&reader, &power, false);
    if (!power.seen) return false;
    int64_t shift = power.digits > INT32_MAX ? INT32_MAX : (int64_t)power.digits;
    decimal.exponent += down ? -shift : shift;
  }
  skip_spaces(&reader);
  if (!decimal.seen || !reader_done(&reader)) return false;
  decimal.exponent = max64(-MAX_EXPONENT, min64(decimal.exponent, MAX_EXPONENT));
  *number = decimal_value(decimal, negative);
  return true;
}
