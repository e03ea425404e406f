/* Keys: their identity, order and hash, which are those of an untyped SQLite primary key. */
#ifndef TTL_KEY_H
#define TTL_KEY_H

#include "base/hash.h"

/* How many of a key's bytes key_prefix() takes in. */
#define PREFIX_BYTES 15

uint64_t key_hash(const Secret *secret, const TtlValue *key);
/* The same for every store, for what must come out alike on two databases. */
uint64_t key_mix(const TtlValue *key, int64_t seed);

int key_compare(const TtlValue *a, const TtlValue *b);
/* 128 bits that order keys as key_compare() does, though unequal keys may share them. */
void key_prefix(const TtlValue *key, uint64_t *high, uint64_t *low);

/* The most that key_put() writes. */
static inline size_t key_room(const TtlValue *key) {
  return 2 * key->size + 2;
}

/* Writes bytes that order as key_compare() does, and that begin no other key's. */
uint8_t *key_put(uint8_t *out, const TtlValue *key);
/* How many of the bytes are one such key, or 0 if they begin with none. */
size_t key_length(Slice bytes);
/* Reads one back. Its bytes go to `room`, which must be as large as what is left to read. */
TtlValue key_get(Reader *reader, uint8_t *room);

/* Gives a key its one spelling: a real with an integer's value becomes that integer. */
TtlValue value_normalize(const TtlValue *value);
/* Moves the bytes of some values into a buffer, in place of what it had. */
TtlStatus values_copy(Buffer *buffer, const TtlHost *host, TtlValue *const *values, size_t count);
/* Bits that order as the number does. */
uint64_t real_order(double real);

static inline uint64_t integer_order(int64_t integer) {
  return (uint64_t)integer ^ UINT64_C(1) << 63;
}

static inline TtlValue integer_value(int64_t integer) {
  return (TtlValue){.type = TTL_INTEGER, .size = sizeof integer, .integer = integer};
}

static inline double number_as_real(const TtlValue *number) {
  return number->type == TTL_REAL ? number->real : (double)number->integer;
}

static inline bool is_number(const TtlValue *value) {
  return value->type == TTL_INTEGER || value->type == TTL_REAL;
}

/* The number that SQLite may take a text key for. Some releases stop reading at a NUL. */
static inline bool key_as_number(const TtlValue *key, TtlValue *number) {
  if (key->type != TTL_TEXT || !key->size || key->bytes[0] > '9') return false;
  const uint8_t *nul = memchr(key->bytes, 0, key->size);
  return ttl_read_number(
      &(TtlValue){TTL_TEXT, nul ? (size_t)(nul - key->bytes) : key->size, .bytes = key->bytes},
      number);
}

static inline bool is_numeral(const TtlValue *key) {
  TtlValue number;
  return key_as_number(key, &number);
}

static inline bool value_equal(const TtlValue *a, const TtlValue *b) {
  if (a->type != b->type || a->size != b->size) return false;
  if (is_number(a)) return a->integer == b->integer;
  return !a->size || memcmp(a->bytes, b->bytes, a->size) == 0;
}

#endif
