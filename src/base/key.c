/* Comparing and hashing keys, and encoding them as bytes that sort as SQLite sorts the keys. */
#include "base/key.h"

#define TWO_TO_63 9223372036854775808.0
#define NUMBER_BYTES 11
/* Up to 1,024 integers round to one real. None equals a real key, which 2^63 alone could. */
#define EXACT_INTEGER 1024
#define NO_INTEGER 2048
#define ESCAPE 1 /* stands before a byte of 0 or 1, so that 0 can end a key */

/* `spare` receives a number's bytes. */
static const uint8_t *bytes_to_hash(const TtlValue *key, uint8_t spare[8]) {
  put_fixed(spare, (uint64_t)key->integer);
  return is_number(key) || !key->size ? spare : key->bytes;
}

uint64_t key_hash(const Secret *secret, const TtlValue *key) {
  uint8_t spare[8];
  return secret_hash(secret, (Slice){bytes_to_hash(key, spare), key->size});
}

uint64_t key_mix(const TtlValue *key, int64_t seed) {
  uint8_t spare[8];
  return checksum(bytes_to_hash(key, spare), key->size, seed);
}

TtlValue value_normalize(const TtlValue *value) {
  /* By fields, as they were just stored: a wider load would wait for them to reach the cache. */
  if (value->type != TTL_REAL)
    return (TtlValue){value->type, value->size, .integer = value->integer};
  double real = value->real;
  bool whole = real >= -TWO_TO_63 && real < TWO_TO_63 && (double)(int64_t)real == real;
  return whole ? integer_value((int64_t)real) : *value;
}

TtlStatus values_copy(Buffer *buffer, const TtlHost *host, TtlValue *const *values, size_t count) {
  size_t size = 1;
  for (size_t i = 0; i < count; i++) size += values[i]->size;
  buffer->size = 0;
  TRY(buffer_reserve(buffer, host, size));
  for (size_t i = 0; i < count; i++) {
    TtlValue *value = values[i];
    if (is_number(value) || !value->size) continue;
    value->bytes = memcpy(buffer->data + buffer->size, value->bytes, value->size);
    buffer->size += value->size;
  }
  return TTL_OK;
}

uint64_t real_order(double real) {
  uint64_t bits;
  real += 0.0; /* makes -0 into 0 */
  memcpy(&bits, &real, sizeof bits);
  return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

/* Numbers sort before text, and text before blobs. */
static uint64_t type_rank(const TtlValue *key) {
  return is_number(key) ? TTL_INTEGER : key->type;
}

static int64_t nearest_integer(double real) {
  return real >= -TWO_TO_63 && real < TWO_TO_63 ? (int64_t)real : INT64_MAX;
}

/* Tells apart the numbers that are one and the same as reals. */
static uint64_t rounding_error(const TtlValue *number) {
  if (number->type == TTL_REAL) return NO_INTEGER;
  return (uint64_t)(number->integer - nearest_integer((double)number->integer) + EXACT_INTEGER);
}

void key_prefix(const TtlValue *key, uint64_t *high, uint64_t *low) {
  *high = type_rank(key) << 56;
  *low = 0;
  if (is_number(key)) {
    uint64_t order = real_order(number_as_real(key));
    *high |= order >> 8;
    *low = order << 56 | rounding_error(key);
    return;
  }
  for (size_t i = 0; i < PREFIX_BYTES && i < key->size; i++) {
    *(i < 7 ? high : low) |= (uint64_t)key->bytes[i] << 8 * ((14 - i) % 8);
  }
}

static int compare_unsigned(uint64_t a, uint64_t b) {
  return (a > b) - (a < b);
}

int key_compare(const TtlValue *a, const TtlValue *b) {
  if (type_rank(a) != type_rank(b)) return compare_unsigned(type_rank(a), type_rank(b));
  if (is_number(a)) {
    uint64_t a_high, a_low, b_high, b_low;
    key_prefix(a, &a_high, &a_low);
    key_prefix(b, &b_high, &b_low);
    return a_high != b_high ? compare_unsigned(a_high, b_high) : compare_unsigned(a_low, b_low);
  }
  size_t shared = a->size < b->size ? a->size : b->size;
  int order = shared ? memcmp(a->bytes, b->bytes, shared) : 0;
  return order ? order : compare_unsigned(a->size, b->size);
}

/* Whether any of eight bytes is 0 or 1. */
static bool needs_escape(const uint8_t *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return (word - 0x0202020202020202) & ~word & 0x8080808080808080;
}

uint8_t *key_put(uint8_t *out, const TtlValue *key) {
  *out++ = (uint8_t)type_rank(key);
  if (is_number(key)) {
    uint64_t error = rounding_error(key);
    out = put_big_endian(out, real_order(number_as_real(key)));
    *out++ = (uint8_t)(error >> 8);
    *out++ = (uint8_t)error;
    return out;
  }
  size_t at = 0;
  for (; at + 8 <= key->size && !needs_escape(key->bytes + at); at += 8, out += 8)
    memcpy(out, key->bytes + at, 8);
  for (; at < key->size; at++) {
    uint8_t byte = key->bytes[at];
    if (byte <= ESCAPE) *out++ = ESCAPE;
    *out++ = byte <= ESCAPE ? byte + 1 : byte;
  }
  *out++ = 0;
  return out;
}

size_t key_length(Slice bytes) {
  if (!bytes.size) return 0;
  if (bytes.bytes[0] == TTL_INTEGER) return bytes.size < NUMBER_BYTES ? 0 : NUMBER_BYTES;
  if (bytes.bytes[0] != TTL_TEXT && bytes.bytes[0] != TTL_BLOB) return 0;
  const uint8_t *end = memchr(bytes.bytes, 0, bytes.size);
  return end ? (size_t)(end + 1 - bytes.bytes) : 0;
}

static TtlValue number_from(const uint8_t *bytes) {
  uint64_t order = load_big_endian(bytes), bits = order >> 63 ? order << 1 >> 1 : ~order;
  int error = bytes[8] << 8 | bytes[9];
  TtlValue number = {.type = TTL_REAL, .size = sizeof number.real};
  memcpy(&number.real, &bits, sizeof bits);
  if (error == NO_INTEGER) return number;
  return integer_value(wrapping_add(nearest_integer(number.real), error - EXACT_INTEGER));
}

TtlValue key_get(Reader *reader, uint8_t *room) {
  size_t length = key_length(slice_between(reader->at, reader->end));
  const uint8_t *bytes = get_bytes(reader, length);
  reader->failed |= !length;
  if (!length) return (TtlValue){0};
  if (bytes[0] == TTL_INTEGER) return number_from(bytes + 1);
  TtlValue key = {(TtlType)bytes[0], length - 2, .bytes = memcpy(room, bytes + 1, length - 2)};
  if (!memchr(room, ESCAPE, key.size)) return key;
  key.size = 0;
  for (size_t at = 1; at < length - 1; at++)
    room[key.size++] = bytes[at] == ESCAPE ? (uint8_t)(bytes[++at] - 1) : bytes[at];
  return key;
}
