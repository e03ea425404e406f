/* Slices, growing buffers, and numbers as bytes. */
#ifndef TTL_BYTES_H
#define TTL_BYTES_H

#include "base/types.h"

#include <string.h>

#define MAX_VARINT_BYTES 10

/* For a function that only prefetches, calls to which gcc would remove as having no effect. */
#define PREFETCHER __attribute__((always_inline))

/* Borrowed bytes. */
typedef struct {
  const uint8_t *bytes;
  size_t size;
} Slice;

/* Empty when zeroed. Growing moves the data. */
typedef struct {
  uint8_t *data;
  size_t size, capacity;
} Buffer;

TtlStatus buffer_grow(Buffer *buffer, const TtlHost *host, size_t extra);
TtlStatus buffer_append(Buffer *buffer, const TtlHost *host, const void *bytes, size_t size);
void buffer_free(Buffer *buffer, const TtlHost *host);

static inline TtlStatus buffer_reserve(Buffer *buffer, const TtlHost *host, size_t extra) {
  return buffer->capacity - buffer->size >= extra ? TTL_OK : buffer_grow(buffer, host, extra);
}

static inline TtlStatus buffer_set(Buffer *buffer, const TtlHost *host, Slice slice) {
  buffer->size = 0;
  TRY(buffer_reserve(buffer, host, slice.size + 1));
  TTL_ASSERT(buffer->data);
  if (slice.size) memcpy(buffer->data, slice.bytes, slice.size);
  buffer->size = slice.size;
  return TTL_OK;
}

static inline Slice buffer_slice(const Buffer *buffer) {
  return (Slice){buffer->data, buffer->size};
}

static inline Slice slice_between(const uint8_t *start, const uint8_t *end) {
  return (Slice){start, (size_t)(end - start)};
}

/* Zeroed memory, or NULL. */
void *allocate_zeroed(const TtlHost *host, size_t size);

/* Times may be any 64-bit integer, so their sums and differences are stored modulo 2^64. */
static inline int64_t wrapping_add(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_sub(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t saturating_add(int64_t a, int64_t b) {
  int64_t sum;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b < 0 ? INT64_MIN : INT64_MAX;
}

static inline int64_t min64(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline uint64_t little_endian(uint64_t number) {
  return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? number : __builtin_bswap64(number);
}

static inline uint64_t load_big_endian(const uint8_t *bytes) {
  uint64_t number;
  memcpy(&number, bytes, sizeof number);
  return __builtin_bswap64(little_endian(number));
}

/* Orders as memcmp() does, a prefix first. Keys are short, so the call would cost more than this.
 */
static inline int slice_compare(Slice a, Slice b) {
  size_t shared = a.size < b.size ? a.size : b.size;
  if (shared >= 8) {
    for (size_t at = 0;; at += 8) {
      if (at > shared - 8) at = shared - 8;
      uint64_t x = load_big_endian(a.bytes + at), y = load_big_endian(b.bytes + at);
      if (x != y) return x < y ? -1 : 1;
      if (at == shared - 8) break;
    }
  } else {
    for (size_t at = 0; at < shared; at++) {
      if (a.bytes[at] != b.bytes[at]) return a.bytes[at] - b.bytes[at];
    }
  }
  return (a.size > b.size) - (a.size < b.size);
}

static inline bool slice_equal(Slice a, Slice b) {
  return a.size == b.size && (!a.size || !slice_compare(a, b));
}

static inline bool slice_starts_with(Slice slice, Slice prefix) {
  return slice.size >= prefix.size && !slice_compare((Slice){slice.bytes, prefix.size}, prefix);
}

/* Each writer needs room and returns the end of what it wrote. */

static inline uint8_t *put_fixed(uint8_t *out, uint64_t number) {
  number = little_endian(number);
  memcpy(out, &number, sizeof number);
  return out + sizeof number;
}

static inline uint8_t *put_big_endian(uint8_t *out, uint64_t number) {
  return put_fixed(out, __builtin_bswap64(number));
}

static inline uint8_t *put_slice(uint8_t *out, Slice slice) {
  if (slice.size) memcpy(out, slice.bytes, slice.size);
  return out + slice.size;
}

static inline uint8_t *put_varint(uint8_t *out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = (uint8_t)(number | 0x80);
  *out++ = (uint8_t)number;
  return out;
}

static inline uint8_t *put_signed(uint8_t *out, int64_t number) {
  return put_varint(out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

/* Reads untrusted bytes. Past the end it gives zeros and sets `failed`, to be tested once. */
typedef struct {
  const uint8_t *at, *end;
  bool failed;
} Reader;

static inline Reader reader_of(const uint8_t *bytes, size_t size) {
  if (!size) bytes = (const uint8_t *)""; /* rather than NULL, which allows no arithmetic */
  return (Reader){bytes, bytes + size, false};
}

static inline bool reader_done(const Reader *reader) {
  return reader->at == reader->end;
}

/* NULL if there are too few. */
static inline const uint8_t *get_bytes(Reader *reader, uint64_t size) {
  const uint8_t *bytes = reader->at;
  if (size > (uint64_t)(reader->end - bytes)) {
    reader->failed = true;
    return NULL;
  }
  reader->at += size;
  return bytes;
}

static inline uint64_t get_fixed(Reader *reader) {
  uint64_t number = 0;
  const uint8_t *bytes = get_bytes(reader, sizeof number);
  if (!reader->failed) memcpy(&number, bytes, sizeof number);
  return little_endian(number);
}

/* Joins the seven-bit groups in the bytes of a word. */
static inline uint64_t pack_groups(uint64_t word) {
  word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
  word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
  return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

static inline uint64_t get_varint(Reader *reader) {
  /* Lengths vary from record to record, so a loop over bytes would often be mispredicted. */
  if (reader->at < reader->end && *reader->at < 0x80) return *reader->at++;
  if (reader->end - reader->at >= 8) {
    uint64_t word;
    memcpy(&word, reader->at, sizeof word);
    word = little_endian(word);
    uint64_t stops = ~word & 0x8080808080808080;
    if (stops) {
      reader->at += __builtin_ctzll(stops) / 8 + 1;
      return pack_groups(word & (stops ^ (stops - 1)));
    }
  }
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
    uint8_t byte = *reader->at++;
    number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return number;
  }
  reader->failed = true;
  return 0;
}

/* A varint for the size, and then that many bytes. */
static inline Slice get_slice(Reader *reader) {
  uint64_t size = get_varint(reader);
  const uint8_t *bytes = get_bytes(reader, size);
  return (Slice){bytes, bytes ? (size_t)size : 0};
}

static inline int64_t get_signed(Reader *reader) {
  uint64_t number = get_varint(reader);
  return (int64_t)(number >> 1 ^ (0 - (number & 1)));
}

static inline int64_t get_bounded(Reader *reader, int64_t max) {
  uint64_t number = get_varint(reader);
  if (number <= (uint64_t)max) return (int64_t)number;
  reader->failed = true;
  return 0;
}

#endif
