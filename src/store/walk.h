/* Walking the current records and the past ones together, as one list in one order. */
#ifndef TTL_WALK_H
#define TTL_WALK_H

#include "store/table.h"

typedef struct {
  TableCursor *cursor;
  Order order;
  Found next;
  bool is_spent; /* `next` has been given, or not yet read */
} Lane;

/* Zeroed, it is ready for a seek. */
typedef struct {
  Lane lanes[2];
  int count;
  bool descending;
} Walk;

/* Takes one seek for each lane. With two, the second is in the past order. */
TtlStatus walk_seek(Walk *walk, Table *table, const Seek *seeks, int count);
/* Gives NULL at the end. The record is valid until the walk moves. After a change to the table, the
 * walk must seek again. */
TtlStatus walk_next(Walk *walk, const Found **found);
void walk_free(Walk *walk);

#endif
