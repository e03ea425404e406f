/* A bounded list of the keys that a connection has read, in the order of the reads. */
#include "store/uses.h"

/* Room for the reads of about 40,000 short keys between two writes. */
#define MOST_USE_BYTES ((size_t)3 << 20)
#define IDLE_USE_BYTES ((size_t)64 << 10)

/* The key's bytes follow, padded to keep the next one aligned. */
typedef struct {
  uint64_t number; /* 0 once a later read of the key has been found */
  uint32_t type, size;
} Read;

static Read *read_at(const Uses *uses, size_t start) {
  return (Read *)(void *)(uses->reads.data + start);
}

static size_t read_size(const Read *read) {
  return sizeof *read + (read->size + 7) / 8 * 8;
}

static TtlValue read_key(const Read *read) {
  TtlValue key = {(TtlType)read->type, read->size, .bytes = (const uint8_t *)(read + 1)};
  if (is_number(&key)) memcpy(&key.integer, read + 1, sizeof key.integer);
  return key;
}

/* Marks the repeats among the reads from `start` on. Without memory it leaves them. */
static void mark_repeats(Uses *uses, const TtlHost *host, size_t start) {
  size_t most = (uses->reads.size - start) / sizeof(Read), capacity = 4;
  if (most < 4) return;
  while (capacity < most) capacity *= 2;
  uint32_t *ends = allocate_zeroed(host, capacity * sizeof *ends);
  if (!ends) return;
  int64_t seed;
  host->randomize(&seed, sizeof seed);
  for (; start < uses->reads.size; start += read_size(read_at(uses, start))) {
    if (!read_at(uses, start)->number) continue;
    TtlValue key = read_key(read_at(uses, start));
    size_t at = (size_t)key_mix(&key, seed) & (capacity - 1);
    for (; ends[at]; at = (at + 1) & (capacity - 1)) {
      TtlValue other = read_key(read_at(uses, ends[at] - 1));
      if (!value_equal(&key, &other)) continue;
      read_at(uses, ends[at] - 1)->number = 0;
      break;
    }
    ends[at] = (uint32_t)start + 1;
  }
  host->release(ends);
}

/* Keeps only the reads from `start` on whose number is after `passed`. */
static void keep_reads(Uses *uses, size_t start, uint64_t passed) {
  size_t end = uses->reads.size;
  uses->reads.size = uses->unpassed_start = 0;
  for (size_t size; start < end; start += size) {
    const Read *read = read_at(uses, start);
    size = read_size(read);
    if (read->number <= passed) continue;
    memmove(uses->reads.data + uses->reads.size, read, size);
    uses->reads.size += size;
  }
}

static void make_room_for_reads(Uses *uses, const TtlHost *host) {
  mark_repeats(uses, host, 0);
  keep_reads(uses, 0, 0);
  size_t start = 0;
  while (uses->reads.size - start > MOST_USE_BYTES / 2) start += read_size(read_at(uses, start));
  if (start) keep_reads(uses, start, 0);
}

void uses_note(Uses *uses, const TtlHost *host, const TtlValue *key) {
  Read read = {++uses->last_number, key->type, (uint32_t)key->size};
  if (uses->reads.size > MOST_USE_BYTES * 2 / 3) make_room_for_reads(uses, host);
  if (buffer_reserve(&uses->reads, host, read_size(&read))) return;
  Read *added = read_at(uses, uses->reads.size);
  *added = read;
  put_slice((uint8_t *)(added + 1),
            (Slice){is_number(key) ? (const uint8_t *)&key->integer : key->bytes, key->size});
  uses->reads.size += read_size(&read);
}

TtlStatus uses_visit(Uses *uses, const TtlHost *host, uint64_t passed, UseVisitor *visit,
                     void *state) {
  size_t start = passed < uses->passed ? 0 : uses->unpassed_start;
  mark_repeats(uses, host, start);
  for (; start < uses->reads.size; start += read_size(read_at(uses, start))) {
    const Read *read = read_at(uses, start);
    TtlValue key = read_key(read);
    if (read->number > passed) TRY(visit(state, &key, read->number));
  }
  uses->unpassed_start = start;
  uses->passed = uses->last_number;
  return TTL_OK;
}

void uses_forget(Uses *uses, const TtlHost *host, uint64_t passed) {
  if (!uses->reads.size || read_at(uses, 0)->number > passed) return;
  keep_reads(uses, 0, passed);
  if (!uses->reads.size && uses->reads.capacity > IDLE_USE_BYTES) buffer_free(&uses->reads, host);
}
