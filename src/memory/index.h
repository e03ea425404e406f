/*
 * Ordered indexes over the records in a slab. Each is built by the first query that needs it, and
 * dropped when keeping it has cost as much as building it again, or when it runs out of memory. So
 * a store that never asks pays nothing, and no write or rollback can fail because of one.
 */
#ifndef TTL_INDEX_H
#define TTL_INDEX_H

#include "base/order.h"
#include "memory/tree.h"

/* An index is named by an Order, or by one of these. */
enum {
  INDEX_STARTS = ORDERS, /* all versions by since */
  INDEX_TIMELINES,       /* PAST_BY_KEY and RENEWS_BY_KEY, but with keys in order of their hash */
  INDEXES
};

/* Empty when zeroed, apart from the first two fields. */
typedef struct {
  const Slab *slab;
  const Secret *secret;
  Tree trees[INDEXES];
  size_t idle_changes[INDEXES];
  unsigned built; /* a bit for each */
} Indexes;

static inline bool index_is_built(const Indexes *indexes, int id) {
  return indexes->built >> id & 1;
}

/* The tree is valid until a record is added or removed. */
TtlStatus index_get(Indexes *indexes, int id, const Tree **tree);
void index_update(Indexes *indexes, Handle handle, const Record *record, bool added);
void index_drop_all(Indexes *indexes);
size_t index_memory(const Indexes *indexes);
bool index_is_sound(const Indexes *indexes);

/* How many records come before the place, and with `inclusive` those level with it too. */
size_t index_rank(const Indexes *indexes, Order order, const Place *place, bool inclusive);
/* In an index by time, counts the records that have a time, and have it at or before this one. */
TtlStatus index_count_through(Indexes *indexes, int id, int64_t time, int64_t *count);

/* Finds the key's nearest superseded records at or before the place, and after it, or gives 0.
 * `kind` chooses between its renew marks and all the others. */
TtlStatus index_find_nearest(Indexes *indexes, Kind kind, const Place *place, Handle *before,
                             Handle *after);

#endif
