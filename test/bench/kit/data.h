// Seeded random numbers, and the bytes of keys and values.
#ifndef BENCH_DATA_H
#define BENCH_DATA_H

#include <stddef.h>
#include <stdint.h>

enum { KEY_BYTES = 16, VALUE_BYTES = 64, MAX_VALUE_BYTES = 1000000 };

uint64_t scramble(uint64_t number);
size_t random_below(uint64_t *seed, size_t limit);

// Draws from 0 to count - 1 by Zipf's law, with the popular numbers scattered over the range.
typedef struct {
  double *cumulative;
  size_t count;
} Zipf;

Zipf zipf_create(size_t count, double exponent);
size_t zipf_draw(const Zipf *zipf, uint64_t *seed);
void zipf_destroy(Zipf *zipf);

// A key is 8 hex digits of its number and 8 more of noise, so keys sort as their numbers do. The
// text has no terminator, and lasts until the next call.
const char *key_text(uint32_t key);

// A value is a word that identifies it, then noise. The bytes last until the next call.
const void *value_of(uint64_t word, size_t bytes);

// Gives the word of a value that was read, and fails the run if the rest of it is wrong.
uint64_t value_word(const void *value, size_t bytes, size_t expected_bytes);

#endif
