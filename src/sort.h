/* Sorting items by their 128 bits: by radix, several times faster than qsort at a million. */
#ifndef TTL_SORT_H
#define TTL_SORT_H

#include "bytes.h"
#include "tree.h"

/* Stable. `spare` has room for `count` items. */
void sort_items(Item *items, Item *spare, size_t count);

/* The same for a buffer of items, which it enlarges for room. */
TtlStatus sort_list(Buffer *list, const TtlHost *host);

#endif
