/*
 * Blocks: the rows that a run is made of. Each is a count, a filter and sorted entries.
 *
 * In an index block, an entry's key is the least that its child can hold, and its value is a Child.
 */
#ifndef TTL_BLOCK_H
#define TTL_BLOCK_H

#include "lsm/entry.h"
#include "lsm/storage.h"

/* Tells a block from every other that the cache may hold. */
typedef struct {
  int64_t row, run_serial, revision;
} BlockName;

typedef struct {
  CacheItem item;
  BlockName name;
  Slice filter;
  EntryList list;
} Block;

typedef struct {
  int64_t number;        /* among the blocks of its level */
  int64_t weight_before; /* of all the run's entries before it */
} Child;

#define MAX_CHILD_BYTES (2 * MAX_VARINT_BYTES)

/* Each gives a reference, for block_release(). block_read() leaves the cache as it is. */
TtlStatus block_read(Storage *storage, BlockName name, Block **block);
TtlStatus block_get(Storage *storage, BlockName name, uint8_t credit, Block **block);
/* NULL if it is not in the cache. */
Block *block_find_cached(Storage *storage, BlockName name);
/* Takes a block that has been erased out of the cache. */
void block_forget(Storage *storage, BlockName name);

/* Searches a block in its row, which is quicker than reading it for one key. A value is copied to
 * `value`, and `entry->key` is left alone. */
TtlStatus block_search_row(Storage *storage, int64_t row, Entry *entry, Buffer *value, bool *found);

static inline void block_release(Block *block) {
  cache_release((CacheItem *)block);
}

static inline Block *block_retain(Block *block) {
  block->item.references++;
  return block;
}

static inline uint8_t *child_put(uint8_t *out, Child child) {
  return put_signed(put_varint(out, (uint64_t)child.number), child.weight_before);
}

static inline Child block_child(const Block *block, int64_t index) {
  Slice value = list_entry(&block->list, index).value;
  Reader reader = reader_of(value.bytes, value.size);
  Child child = {.number = get_bounded(&reader, INT64_MAX)};
  child.weight_before = get_signed(&reader);
  return child;
}

/* The entry of an index block under which a key belongs. */
static inline int64_t block_branch(const Block *block, Slice key) {
  return max64(list_rank(&block->list, key, true) - 1, 0);
}

#endif
