/* Sorting items by their 128 bits: by radix, several times faster than qsort at a million. */
#ifndef TTL_SORT_H
#define TTL_SORT_H

#include "base/bytes.h"

typedef struct {
  uint64_t high, low;
  uint32_t handle; /* the caller's name for what is being sorted */
} Item;

static inline int item_compare(const Item *a, const Item *b) {
  if (a->high != b->high) return a->high < b->high ? -1 : 1;
  return (a->low > b->low) - (a->low < b->low);
}

/* Stable. `spare` has room for `count` items. */
void sort_items(Item *items, Item *spare, size_t count);

/* Fills in an item's bits from the `round`th part of what it stands for. False if it has none. */
typedef bool ItemRefill(const void *state, Item *item, size_t round);
/* Orders items that are level in every round. */
typedef void ItemFinish(const void *state, Item *items, Item *spare, size_t count);

typedef struct {
  ItemRefill *refill;
  ItemFinish *finish;
  const void *state;
  Item *spare; /* room for all the items */
} Sorting;

/* Finishes a sort of things that are longer than 128 bits, whose items are sorted by round 0. It
 * leaves their bits as they were. */
void sort_ties(const Sorting *sorting, Item *items, size_t count);

#endif
