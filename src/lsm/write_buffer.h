/*
 * The write buffer: the entries that are newer than every run, in the order written.
 *
 * Adding only appends bytes. The hash index and the sorted list catch up when they are asked, so a
 * connection that reads the log and one key pays for little else.
 */
#ifndef TTL_WRITE_BUFFER_H
#define TTL_WRITE_BUFFER_H

#include "lsm/entry.h"
#include "lsm/storage.h"

typedef struct {
  uint32_t hash, end; /* one more than where the entry starts; 0 in an empty slot */
} BufferSlot;

/* Empty when zeroed. */
typedef struct {
  Buffer bytes;
  BufferSlot *index; /* of the keys that have a stem */
  size_t index_capacity, index_count, indexed_bytes;
  Buffer sorted, spare; /* of Slot */
  size_t sorted_bytes;
  uint64_t sorts; /* goes up whenever the sorted list changes */
} WriteBuffer;

void write_buffer_clear(WriteBuffer *buffer, const TtlHost *host);
void write_buffer_free(WriteBuffer *buffer, const TtlHost *host);
size_t write_buffer_memory(const WriteBuffer *buffer);

/* Finds the newest entry for `entry->key`, which has a stem. It is valid until one is added. */
TtlStatus write_buffer_find(WriteBuffer *buffer, const Storage *storage, uint32_t hash,
                            Entry *entry, bool *found);
/* Brings the sorted list up to date. It has one entry for each key that has changed overall. */
TtlStatus write_buffer_sort(WriteBuffer *buffer, const TtlHost *host);

static inline EntryList write_buffer_list(const WriteBuffer *buffer) {
  return (EntryList){buffer->bytes.data, (const Slot *)(void *)buffer->sorted.data,
                     (int64_t)(buffer->sorted.size / sizeof(Slot))};
}

/* Reads the entries from `start` on. */
static inline Reader write_buffer_reader(const WriteBuffer *buffer, size_t start) {
  TTL_ASSERT(start <= buffer->bytes.size);
  size_t size = buffer->bytes.size - start;
  return reader_of(size ? buffer->bytes.data + start : NULL, size);
}

static inline TtlStatus write_buffer_add(WriteBuffer *buffer, const TtlHost *host,
                                         const Entry *entry) {
  Buffer *bytes = &buffer->bytes;
  TRY(buffer_reserve(bytes, host, entry_room(entry)));
  bytes->size = (size_t)(entry_put(bytes->data + bytes->size, entry) - bytes->data);
  return TTL_OK;
}

#endif
