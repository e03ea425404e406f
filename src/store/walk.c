/* Merging a cursor over current records with one over past records. */
#include "store/walk.h"

void walk_free(Walk *walk) {
  for (int i = 0; i < 2; i++) {
    table_close_cursor(walk->lanes[i].cursor);
    walk->lanes[i].cursor = NULL;
  }
  walk->count = 0;
}

TtlStatus walk_seek(Walk *walk, Table *table, const Seek *seeks, int count) {
  TTL_ASSERT(count == 1 || (count == 2 && seeks[0].descending == seeks[1].descending));
  if (walk->lanes[0].cursor && walk->lanes[0].cursor->table != table) walk_free(walk);
  walk->count = count;
  walk->descending = seeks->descending;
  for (int i = 0; i < count; i++) {
    Lane *lane = &walk->lanes[i];
    if (!lane->cursor) lane->cursor = table->methods->open_cursor(table);
    if (!lane->cursor) return TTL_NO_MEMORY;
    lane->order = seeks[i].order;
    lane->is_spent = true;
    TRY(table->methods->seek(lane->cursor, &seeks[i]));
  }
  return TTL_OK;
}

static bool past_lane_goes_first(const Walk *walk) {
  const Lane *current = &walk->lanes[0], *past = &walk->lanes[1];
  if (walk->count < 2 || !past->next.exists) return false;
  if (!current->next.exists) return true;
  Place a = place_of(past->order, &past->next.record);
  Place b = place_of(past->order, &current->next.record);
  return (place_compare(past->order, &a, &b) < 0) != walk->descending;
}

TtlStatus walk_next(Walk *walk, const Found **found) {
  for (Lane *lane = walk->lanes; lane < walk->lanes + walk->count; lane++) {
    if (lane->is_spent) TRY(lane->cursor->table->methods->next(lane->cursor, &lane->next));
    lane->is_spent = false;
  }
  Lane *first = &walk->lanes[past_lane_goes_first(walk)];
  first->is_spent = first->next.exists;
  *found = first->next.exists ? &first->next : NULL;
  return TTL_OK;
}
