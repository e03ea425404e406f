#include "ties.h"

#include "sort.h"

static size_t level_run(const Item *items, size_t count) {
  size_t run = 1;
  while (run < count && !item_compare(items, &items[run])) run++;
  return run;
}

/* Sorts by the bytes of each key from `offset` on. False if no key has any. */
static bool sort_by_next_bytes(const Sorting *sorting, Item *items, size_t count, size_t offset) {
  bool bytes_remain = false;
  for (size_t i = 0; i < count; i++) {
    Entry entry;
    cache_read(sorting->cache, items[i].handle, &entry);
    TtlValue key = entry.record.key, rest = {.type = TTL_BLOB};
    if (key.size > offset)
      rest = (TtlValue){TTL_BLOB, key.size - offset, .bytes = key.bytes + offset};
    key_prefix(&rest, &items[i].high, &items[i].low);
    bytes_remain |= rest.size > 0;
  }
  sort_items(items, sorting->spare, count);
  return bytes_remain;
}

/* Keys that are level to their ends can still differ by trailing zeros, so length comes first. */
static void sort_by_position(const Sorting *sorting, Item *items, size_t count) {
  Entry entry;
  for (size_t i = 0; i < count; i++) {
    cache_read(sorting->cache, items[i].handle, &entry);
    items[i] = (Item){integer_order(entry.record.since), (uint64_t)entry.record.seq, entry.handle};
  }
  sort_items(items, sorting->spare, count);
  if (!sorting->by_key) return;
  for (size_t i = 0; i < count; i++) {
    cache_read(sorting->cache, items[i].handle, &entry);
    items[i] = (Item){.high = entry.record.key.size, .handle = entry.handle};
  }
  sort_items(items, sorting->spare, count);
}

/* Recurses only into runs of at most half the items, so long keys cannot exhaust the stack. */
static void sort_level_items(const Sorting *sorting, Item *items, size_t count, size_t offset) {
  while (count > 1 && sorting->by_key && sort_by_next_bytes(sorting, items, count, offset)) {
    Item *large = items;
    size_t large_count = 0;
    offset += PREFIX_BYTES;
    for (size_t first = 0, run; first < count; first += run) {
      run = level_run(items + first, count - first);
      if (run > count / 2) {
        large = items + first;
        large_count = run;
      } else {
        sort_level_items(sorting, items + first, run, offset);
      }
    }
    items = large;
    count = large_count;
  }
  if (count > 1) sort_by_position(sorting, items, count);
}

void sort_ties(const Sorting *sorting, Item *items, size_t count) {
  for (size_t first = 0, run; first < count; first += run) {
    Item level = items[first];
    run = level_run(items + first, count - first);
    sort_level_items(sorting, items + first, run, PREFIX_BYTES);
    for (Item *item = items + first; item < items + first + run; item++)
      *item = (Item){level.high, level.low, item->handle};
  }
}
