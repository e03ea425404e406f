/* Finishing the sort of an index: ordering items whose 128 bits are level, as its tie-break would.
 */
#ifndef TTL_TIES_H
#define TTL_TIES_H

#include "cache.h"

typedef struct {
  const Cache *cache;
  bool by_key; /* ties go by key and then by position, rather than by position alone */
  Item *spare; /* room for all the items */
} Sorting;

/* The items are sorted by their bits, which this leaves as they were. */
void sort_ties(const Sorting *sorting, Item *items, size_t count);

#endif
