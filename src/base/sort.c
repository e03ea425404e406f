/* Sorting items by their 128 bits, and then breaking the ties among them. */
#include "base/sort.h"

#define FEW_ITEMS 32

static void sort_few(Item *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    Item item = items[i];
    size_t at = i;
    for (; at && item_compare(&items[at - 1], &item) > 0; at--) items[at] = items[at - 1];
    items[at] = item;
  }
}

static uint8_t digit_of(const Item *item, bool in_high, unsigned shift) {
  return (uint8_t)((in_high ? item->high : item->low) >> shift);
}

void sort_items(Item *items, Item *spare, size_t count) {
  if (count <= FEW_ITEMS) {
    sort_few(items, count);
    return;
  }
  uint64_t high_bits = 0, low_bits = 0;
  bool sorted = true;
  for (size_t i = 1; i < count; i++) {
    high_bits |= items[i].high ^ items[0].high;
    low_bits |= items[i].low ^ items[0].low;
    sorted = sorted && item_compare(&items[i - 1], &items[i]) <= 0;
  }
  if (sorted) return;

  /* The digit is the top eight bits in which any two differ. */
  unsigned same = (unsigned)__builtin_clzll(high_bits ? high_bits : low_bits);
  unsigned shift = same < 56 ? 56 - same : 0;
  uint32_t ends[256] = {0}, start = 0;
  for (size_t i = 0; i < count; i++) ends[digit_of(&items[i], high_bits, shift)]++;
  for (int digit = 0; digit < 256; digit++) {
    uint32_t size = ends[digit];
    ends[digit] = start;
    start += size;
  }
  for (size_t i = 0; i < count; i++)
    spare[ends[digit_of(&items[i], high_bits, shift)]++] = items[i];
  memcpy(items, spare, count * sizeof *items);

  start = 0;
  for (int digit = 0; digit < 256; start = ends[digit++]) {
    if (ends[digit] - start > 1) sort_items(items + start, spare, ends[digit] - start);
  }
}

static size_t level_run(const Item *items, size_t count) {
  size_t run = 1;
  while (run < count && !item_compare(items, &items[run])) run++;
  return run;
}

static bool sort_by_round(const Sorting *sorting, Item *items, size_t count, size_t round) {
  bool any_remain = false;
  for (size_t i = 0; i < count; i++)
    any_remain |= sorting->refill(sorting->state, &items[i], round);
  sort_items(items, sorting->spare, count);
  return any_remain;
}

/* Recurses only into runs of at most half the items, so long keys cannot exhaust the stack. */
static void sort_level_items(const Sorting *sorting, Item *items, size_t count, size_t round) {
  while (count > 1 && sort_by_round(sorting, items, count, round++)) {
    Item *large = items;
    size_t large_count = 0;
    for (size_t first = 0, run; first < count; first += run) {
      run = level_run(items + first, count - first);
      if (run > count / 2) {
        large = items + first;
        large_count = run;
      } else {
        sort_level_items(sorting, items + first, run, round);
      }
    }
    items = large;
    count = large_count;
  }
  if (count > 1) sorting->finish(sorting->state, items, sorting->spare, count);
}

void sort_ties(const Sorting *sorting, Item *items, size_t count) {
  for (size_t first = 0, run; first < count; first += run) {
    Item level = items[first];
    run = level_run(items + first, count - first);
    if (run == 1) continue;
    sort_level_items(sorting, items + first, run, 1);
    for (Item *item = items + first; item < items + first + run; item++)
      *item = (Item){level.high, level.low, item->handle};
  }
}
