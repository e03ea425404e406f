/*
 * Entries: the changes that the log, the write buffer and the runs are made of.
 *
 * An entry says whether its key existed before it and whether the key exists after. That gives it a
 * weight of 1, 0 or -1, and the weights below any key add up to the number of keys there. It also
 * lets an insert and its delete vanish as soon as they meet.
 */
#ifndef TTL_ENTRY_H
#define TTL_ENTRY_H

#include "base/bytes.h"

typedef struct {
  Slice key, value;
  bool existed, exists;
} Entry;

/* The low bits of an entry's first byte. */
enum { ENTRY_EXISTS = 1, ENTRY_EXISTED = 2 };

#define MAX_ENTRY_HEAD_BYTES 10

static inline int entry_weight(const Entry *entry) {
  return entry->exists - entry->existed;
}

/* At least as much as entry_put() writes. */
static inline size_t entry_room(const Entry *entry) {
  return MAX_ENTRY_HEAD_BYTES + entry->key.size + entry->value.size;
}

static inline uint8_t *entry_put(uint8_t *out, const Entry *entry) {
  out = put_varint(out, entry->key.size << 2 | (size_t)(entry->existed << 1 | entry->exists));
  if (entry->exists) out = put_varint(out, entry->value.size);
  out = put_slice(out, entry->key);
  return entry->exists ? put_slice(out, entry->value) : out;
}

/* False at the end, and for malformed bytes, which also fail the reader. */
static inline bool entry_get(Reader *reader, Entry *entry) {
  if (reader_done(reader)) return false;
  uint64_t head = get_varint(reader);
  uint64_t value_size = head & ENTRY_EXISTS ? get_varint(reader) : 0;
  entry->exists = head & ENTRY_EXISTS;
  entry->existed = head & ENTRY_EXISTED;
  entry->key = (Slice){get_bytes(reader, head >> 2), (size_t)(head >> 2)};
  entry->value = (Slice){get_bytes(reader, value_size), (size_t)value_size};
  return !reader->failed;
}

/* Where an entry lies among some bytes. */
typedef struct {
  uint32_t start, key_start, key_size, value_size;
} Slot;

/* Sorted entries that can be searched. It borrows its bytes and slots. */
typedef struct {
  const uint8_t *bytes;
  const Slot *slots;
  int64_t count;
} EntryList;

static inline Slot slot_of(const uint8_t *bytes, const uint8_t *start, const Entry *entry) {
  return (Slot){(uint32_t)(start - bytes), (uint32_t)(entry->key.bytes - bytes),
                (uint32_t)entry->key.size, (uint32_t)entry->value.size};
}

static inline Slice list_key(const EntryList *list, int64_t index) {
  return (Slice){list->bytes + list->slots[index].key_start, list->slots[index].key_size};
}

static inline Entry list_entry(const EntryList *list, int64_t index) {
  Slice key = list_key(list, index);
  uint8_t flags = list->bytes[list->slots[index].start];
  return (Entry){key,
                 {key.bytes + key.size, list->slots[index].value_size},
                 flags & ENTRY_EXISTED,
                 flags & ENTRY_EXISTS};
}

/* How many entries are before `key`, and with `inclusive` level with it too. */
static inline int64_t list_rank(const EntryList *list, Slice key, bool inclusive) {
  int64_t low = 0;
  for (int64_t count = list->count; count;) {
    int64_t half = count / 2;
    bool is_before = slice_compare(list_key(list, low + half), key) < inclusive;
    low = is_before ? low + count - half : low;
    count = half;
  }
  return low;
}

/* The weight of the entries from `first` up to but not including `end`. */
static inline int64_t list_weight(const EntryList *list, int64_t first, int64_t end) {
  int64_t weight = 0;
  for (int64_t i = first; i < end; i++) {
    uint8_t flags = list->bytes[list->slots[i].start];
    weight += (flags & 1) - (flags >> 1 & 1);
  }
  return weight;
}

#endif
