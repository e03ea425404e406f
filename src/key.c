#include "key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define TWO_TO_63 9223372036854775808.0

/* `spare` receives a number's bytes. */
static const uint8_t *bytes_to_hash(const TtlValue *key, uint8_t spare[8]) {
  put_fixed(spare, (uint64_t)key->integer);
  return is_number(key) || !key->size ? spare : key->bytes;
}

uint64_t key_hash(const Secret *secret, const TtlValue *key) {
  uint8_t spare[8];
  const uint8_t *bytes = bytes_to_hash(key, spare);
  return XXH3_64bits_withSecret(bytes, key->size, secret->bytes, sizeof secret->bytes);
}

uint64_t key_mix(const TtlValue *key, int64_t seed) {
  uint8_t spare[8];
  return checksum(bytes_to_hash(key, spare), key->size, seed);
}

uint64_t checksum(const uint8_t *bytes, size_t size, int64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, (uint64_t)seed);
}

TtlValue value_normalize(const TtlValue *value) {
  /* By fields, as they were just stored: a wider load would wait for them to reach the cache. */
  if (value->type != TTL_REAL)
    return (TtlValue){value->type, value->size, .integer = value->integer};
  double real = value->real;
  bool whole = real >= -TWO_TO_63 && real < TWO_TO_63 && (double)(int64_t)real == real;
  return whole ? integer_value((int64_t)real) : *value;
}

Key key_make(const Secret *secret, const TtlValue *value) {
  TtlValue key = value_normalize(value);
  /* One too long to be stored is not read at all, and then matches nothing. */
  return (Key){key, key.size <= TTL_MAX_KEY_BYTES ? key_hash(secret, &key) : 0};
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

void key_prefix(const TtlValue *key, uint64_t *high, uint64_t *low) {
  *high = type_rank(key) << 56;
  *low = 0;
  if (is_number(key)) {
    bool integer = key->type == TTL_INTEGER;
    double nearest = integer ? (double)key->integer : key->real;
    uint64_t order = real_order(nearest);
    /* Up to 1,024 integers round to one real. None equals a real key, which 2^63 alone could. */
    int64_t rounded = nearest < TWO_TO_63 && integer ? (int64_t)nearest : INT64_MAX;
    uint64_t rest = integer ? (uint64_t)(key->integer - rounded + 1024) : 2048;
    *high |= order >> 8;
    *low = order << 56 | rest;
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
