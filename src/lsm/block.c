/* Parsing a block from its row, and keeping blocks in the cache. */
#include "lsm/block.h"

static TtlStatus refuse_block(const Storage *storage) {
  return rows_damaged(storage->rows, "a block is malformed");
}

typedef struct {
  Storage *storage;
  Block *block;
} BlockRead;

/* A block is one allocation: the structure, the slots, and then a copy of the row. */
static TtlStatus parse_block(void *state, const TtlRow *row) {
  BlockRead *read = state;
  Reader reader = reader_of(row->body, row->size);
  size_t count = (size_t)get_bounded(&reader, (int64_t)row->size);
  if (!count) return refuse_block(read->storage);
  size_t size = (size_t)(reader.end - reader.at);
  Block *block = read->block =
      cache_new_item(&read->storage->cached, sizeof *block + count * sizeof(Slot) + size);
  if (!block) return TTL_NO_MEMORY;
  Slot *slots = (Slot *)(block + 1);
  const uint8_t *bytes = memcpy(slots + count, reader.at, size);

  reader = reader_of(bytes, size);
  block->filter = get_slice(&reader);
  block->list = (EntryList){bytes, slots, (int64_t)count};
  for (size_t i = 0; i < count; i++) {
    const uint8_t *start = reader.at;
    Entry entry;
    if (!entry_get(&reader, &entry)) return refuse_block(read->storage);
    slots[i] = slot_of(bytes, start, &entry);
  }
  return reader_done(&reader) ? TTL_OK : refuse_block(read->storage);
}

TtlStatus block_read(Storage *storage, BlockName name, Block **block) {
  BlockRead read = {storage, NULL};
  TtlStatus status = rows_read_one(storage->rows, name.row, parse_block, &read);
  if (status) block_release(read.block);
  *block = status ? NULL : read.block;
  if (*block) (*block)->name = name;
  return status;
}

static uint32_t block_hash(BlockName name) {
  uint64_t mixed = ((uint64_t)name.row + ((uint64_t)name.run_serial << 40)) * 0x9e3779b97f4a7c15;
  return (uint32_t)((mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15 >> 32);
}

static CacheSlot *find_block_slot(const Storage *storage, BlockName name) {
  uint32_t hash = block_hash(name);
  CacheSlot *slot = NULL;
  while ((slot = cache_probe(&storage->cached, CACHED_BLOCK, hash, slot))) {
    if (!memcmp(&((Block *)slot->item)->name, &name, sizeof name)) break;
  }
  return slot;
}

Block *block_find_cached(Storage *storage, BlockName name) {
  CacheSlot *slot = find_block_slot(storage, name);
  if (!slot) return NULL;
  cache_note_hit(slot);
  return block_retain((Block *)slot->item);
}

void block_forget(Storage *storage, BlockName name) {
  CacheSlot *slot = find_block_slot(storage, name);
  if (slot) cache_remove(storage->cached.cache, slot);
}

TtlStatus block_get(Storage *storage, BlockName name, uint8_t credit, Block **block) {
  *block = block_find_cached(storage, name);
  if (*block) return TTL_OK;
  TRY(block_read(storage, name, block));
  cache_insert(&(*block)->item, CACHED_BLOCK, block_hash(name), credit);
  return TTL_OK;
}

typedef struct {
  Storage *storage;
  Entry *wanted;
  Buffer *value;
  bool found;
} RowSearch;

static TtlStatus search_block_row(void *state, const TtlRow *row) {
  RowSearch *search = state;
  Reader reader = reader_of(row->body, row->size);
  get_varint(&reader);
  get_slice(&reader);
  Slice key = search->wanted->key;
  for (Entry entry; entry_get(&reader, &entry);) {
    int order = slice_compare(entry.key, key);
    if (order < 0) continue;
    if (order > 0) break;
    TRY(buffer_set(search->value, search->storage->host, entry.value));
    *search->wanted = (Entry){key, buffer_slice(search->value), entry.existed, entry.exists};
    search->found = true;
    break;
  }
  return reader.failed ? refuse_block(search->storage) : TTL_OK;
}

TtlStatus block_search_row(Storage *storage, int64_t row, Entry *entry, Buffer *value,
                           bool *found) {
  RowSearch search = {storage, entry, value, false};
  TRY(rows_read_one(storage->rows, row, search_block_row, &search));
  *found = search.found;
  return TTL_OK;
}
