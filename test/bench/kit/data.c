#include "data.h"

#include "run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Odd constants with well-mixed bits. The second is prime, so multiplying by it permutes any range.
#define GOLDEN_RATIO 0x9e3779b97f4a7c15u
#define LARGE_PRIME 2654435761u

// Values must differ throughout, because SQLite skips the pages that an overwrite leaves the same.
enum { NOISE_OFFSETS = 1021 };

uint64_t scramble(uint64_t number) {
  for (int round = 0; round < 3; round++) number = (number ^ number >> 31) * GOLDEN_RATIO;
  return number ^ number >> 32;
}

size_t random_below(uint64_t *seed, size_t limit) {
  *seed += GOLDEN_RATIO;
  return (size_t)(scramble(*seed) % limit);
}

Zipf zipf_create(size_t count, double exponent) {
  Zipf zipf = {resize(NULL, count * sizeof(double)), count};
  double sum = 0;
  for (size_t rank = 0; rank < count; rank++) {
    sum += pow((double)(rank + 1), -exponent);
    zipf.cumulative[rank] = sum;
  }
  return zipf;
}

size_t zipf_draw(const Zipf *zipf, uint64_t *seed) {
  size_t low = 0, high = zipf->count - 1;
  double target = zipf->cumulative[high] * (double)random_below(seed, UINT32_MAX) / UINT32_MAX;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (zipf->cumulative[middle] < target)
      low = middle + 1;
    else
      high = middle;
  }
  return (size_t)((uint64_t)low * LARGE_PRIME % zipf->count);
}

void zipf_destroy(Zipf *zipf) {
  free(zipf->cumulative);
}

const char *key_text(uint32_t key) {
  static char text[KEY_BYTES];
  uint64_t digits = (uint64_t)key << 32 | (uint32_t)(key * LARGE_PRIME);
  for (size_t i = 1; i <= KEY_BYTES; i++, digits >>= 4)
    text[KEY_BYTES - i] = "0123456789abcdef"[digits & 15];
  return text;
}

static const char *noise_for(uint64_t word) {
  static uint64_t noise[(MAX_VALUE_BYTES + NOISE_OFFSETS) / sizeof(uint64_t) + 1];
  if (!noise[0])
    for (size_t i = 0; i < sizeof noise / sizeof *noise; i++) noise[i] = scramble(i + 1);
  return (const char *)noise + word % NOISE_OFFSETS;
}

const void *value_of(uint64_t word, size_t bytes) {
  static char value[MAX_VALUE_BYTES];
  memcpy(value, &word, sizeof word);
  memcpy(value + sizeof word, noise_for(word), bytes - sizeof word);
  return value;
}

uint64_t value_word(const void *value, size_t bytes, size_t expected_bytes) {
  uint64_t word;
  if (bytes != expected_bytes) fail("wrong answer: %zu bytes, not %zu", bytes, expected_bytes);
  memcpy(&word, value, sizeof word);
  if (memcmp((const char *)value + sizeof word, noise_for(word), bytes - sizeof word) != 0)
    fail("wrong answer: a value that was never written");
  return word;
}
