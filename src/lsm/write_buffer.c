/* The write buffer's hash index and sorted list, each brought up to date on demand. */
#include "lsm/write_buffer.h"

#include "base/sort.h"
#include "lsm/tuning.h"

#define SORTED_KEY_BYTES 16

void write_buffer_free(WriteBuffer *buffer, const TtlHost *host) {
  buffer_free(&buffer->bytes, host);
  buffer_free(&buffer->sorted, host);
  buffer_free(&buffer->spare, host);
  host->release(buffer->index);
  *buffer = (WriteBuffer){.sorts = buffer->sorts + 1};
}

void write_buffer_clear(WriteBuffer *buffer, const TtlHost *host) {
  if (buffer->bytes.capacity > 2 * WRITE_BUFFER_BYTES) write_buffer_free(buffer, host);
  if (buffer->index_count) memset(buffer->index, 0, buffer->index_capacity * sizeof(BufferSlot));
  buffer->bytes.size = buffer->sorted.size = 0;
  buffer->index_count = buffer->indexed_bytes = buffer->sorted_bytes = 0;
  buffer->sorts++;
}

size_t write_buffer_memory(const WriteBuffer *buffer) {
  return buffer->bytes.capacity + buffer->sorted.capacity + buffer->spare.capacity +
         buffer->index_capacity * sizeof(BufferSlot);
}

/* ---- The hash index ---- */

static Entry buffered_entry(const WriteBuffer *buffer, size_t start) {
  Reader reader = write_buffer_reader(buffer, start);
  Entry entry = {0};
  entry_get(&reader, &entry);
  return entry;
}

/* The key's slot, or the empty one where it would go. */
static BufferSlot *buffer_slot_for(const WriteBuffer *buffer, Slice key, uint32_t hash) {
  for (size_t at = hash;; at++) {
    BufferSlot *slot = &buffer->index[at & (buffer->index_capacity - 1)];
    if (!slot->end) return slot;
    if (slot->hash == hash && slice_equal(buffered_entry(buffer, slot->end - 1).key, key))
      return slot;
  }
}

static TtlStatus grow_buffer_index(WriteBuffer *buffer, const TtlHost *host) {
  size_t capacity = buffer->index_capacity ? 2 * buffer->index_capacity : TUNED(1024, 4);
  BufferSlot *index = allocate_zeroed(host, capacity * sizeof *index);
  if (!index) return TTL_NO_MEMORY;
  for (size_t i = 0; i < buffer->index_capacity; i++) {
    if (!buffer->index[i].end) continue;
    size_t at = buffer->index[i].hash;
    while (index[at & (capacity - 1)].end) at++;
    index[at & (capacity - 1)] = buffer->index[i];
  }
  host->release(buffer->index);
  buffer->index = index;
  buffer->index_capacity = capacity;
  return TTL_OK;
}

static TtlStatus index_new_entries(WriteBuffer *buffer, const Storage *storage) {
  Reader reader = write_buffer_reader(buffer, buffer->indexed_bytes);
  for (Entry entry; entry_get(&reader, &entry);) {
    if (storage->stem_length(entry.key)) {
      if (2 * buffer->index_count >= buffer->index_capacity)
        TRY(grow_buffer_index(buffer, storage->host));
      uint32_t hash = storage_hash(storage, entry.key);
      BufferSlot *slot = buffer_slot_for(buffer, entry.key, hash);
      buffer->index_count += !slot->end;
      *slot = (BufferSlot){hash, (uint32_t)buffer->indexed_bytes + 1};
    }
    buffer->indexed_bytes = (size_t)(reader.at - buffer->bytes.data);
  }
  return TTL_OK;
}

TtlStatus write_buffer_find(WriteBuffer *buffer, const Storage *storage, uint32_t hash,
                            Entry *entry, bool *found) {
  TRY(index_new_entries(buffer, storage));
  uint32_t end = buffer->index_count ? buffer_slot_for(buffer, entry->key, hash)->end : 0;
  *found = end;
  if (end) *entry = buffered_entry(buffer, end - 1);
  return TTL_OK;
}

/* ---- The sorted list ---- */

/* An item's handle is its place in a list of unsorted entries. */
static bool fill_with_key_bytes(const void *list, Item *item, size_t round) {
  Slice key = list_key(list, item->handle);
  size_t start = round * SORTED_KEY_BYTES;
  uint8_t padded[SORTED_KEY_BYTES] = {0};
  const uint8_t *bytes = padded;
  if (key.size >= start + SORTED_KEY_BYTES) {
    bytes = key.bytes + start;
  } else {
    for (size_t at = start; at < key.size; at++) padded[at - start] = key.bytes[at];
  }
  item->high = load_big_endian(bytes);
  item->low = load_big_endian(bytes + 8);
  return key.size > start;
}

/* Keys that are level to their ends can still differ by trailing zeros. */
static void sort_by_key_size(const void *list, Item *items, Item *spare, size_t count) {
  for (size_t i = 0; i < count; i++)
    items[i] = (Item){.high = list_key(list, items[i].handle).size, .handle = items[i].handle};
  sort_items(items, spare, count);
}

/* Makes `newer` stand for both entries, by giving it the older one's `existed`. The changed byte
 * may yet go into the log, which is harmless, as a reader of the log would change it in the same
 * way. */
static void absorb_older(uint8_t *bytes, Slot newer, Slot older) {
  bytes[newer.start] =
      (uint8_t)((bytes[newer.start] & ~ENTRY_EXISTED) | (bytes[older.start] & ENTRY_EXISTED));
}

static Slot *copy_slots(Slot *out, const EntryList *from, int64_t count) {
  if (count) memcpy(out, from->slots, (size_t)count * sizeof *out);
  return out + count;
}

/* Writes the old sorted list and the new items, as one, into the spare list. */
static void merge_into_spare(WriteBuffer *buffer, const EntryList *added, const Item *items) {
  uint8_t *bytes = buffer->bytes.data;
  EntryList old = write_buffer_list(buffer);
  Slot *out = (Slot *)(void *)buffer->spare.data;
  for (int64_t i = 0; i < added->count; i++) {
    Slot slot = added->slots[items[i].handle];
    Slice key = list_key(added, items[i].handle);
    if (i + 1 < added->count && !item_compare(&items[i], &items[i + 1]) &&
        slice_equal(key, list_key(added, items[i + 1].handle))) {
      absorb_older(bytes, added->slots[items[i + 1].handle], slot);
      continue;
    }
    int64_t before = list_rank(&old, key, false);
    out = copy_slots(out, &old, before);
    if (before < old.count && slice_equal(key, list_key(&old, before)))
      absorb_older(bytes, slot, old.slots[before++]);
    if (before) old = (EntryList){bytes, old.slots + before, old.count - before};
    if (bytes[slot.start] & (ENTRY_EXISTED | ENTRY_EXISTS)) *out++ = slot;
  }
  out = copy_slots(out, &old, old.count);
  buffer->spare.size = (size_t)((uint8_t *)out - buffer->spare.data);
}

TtlStatus write_buffer_sort(WriteBuffer *buffer, const TtlHost *host) {
  size_t count = 0;
  Entry entry;
  Reader unsorted = write_buffer_reader(buffer, buffer->sorted_bytes);
  for (Reader reader = unsorted; entry_get(&reader, &entry);) count++;
  if (!count) return TTL_OK;
  buffer->spare.size = 0;
  TRY(buffer_reserve(&buffer->spare, host, buffer->sorted.size + count * sizeof(Slot)));
  Item *items = host->resize(NULL, count * (2 * sizeof(Item) + sizeof(Slot)));
  if (!items) return TTL_NO_MEMORY;

  Slot *slots = (Slot *)(items + 2 * count);
  EntryList added = {buffer->bytes.data, slots, (int64_t)count};
  for (uint32_t i = 0; i < count; i++) {
    const uint8_t *start = unsorted.at;
    entry_get(&unsorted, &entry);
    slots[i] = slot_of(added.bytes, start, &entry);
    items[i].handle = i;
    fill_with_key_bytes(&added, &items[i], 0);
  }
  sort_items(items, items + count, count);
  sort_ties(&(Sorting){fill_with_key_bytes, sort_by_key_size, &added, items + count}, items, count);
  merge_into_spare(buffer, &added, items);
  host->release(items);

  Buffer merged = buffer->spare;
  buffer->spare = buffer->sorted;
  buffer->sorted = merged;
  buffer->sorted_bytes = buffer->bytes.size;
  buffer->sorts++;
  return TTL_OK;
}
