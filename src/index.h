/*
 * Ordered indexes over the cache. Each is built by the first query that needs it and dropped when
 * keeping it has cost as much as building it again, or when it runs out of memory. So a store that
 * never asks pays nothing, and no write or rollback can fail because of one.
 */
#ifndef TTL_INDEX_H
#define TTL_INDEX_H

#include "cache.h"

static inline bool index_is_built(const Cache *cache, IndexId id) {
  return cache->built_indexes >> id & 1;
}

/* Valid until the cache changes. */
TtlStatus index_get(Cache *cache, IndexId id, const Tree **tree);
void index_update(Cache *cache, Handle handle, const Record *record, uint64_t hash, bool added);
void index_drop_all(Cache *cache);
bool index_is_sound(const Cache *cache);

/* How many items come before the record, and with `inclusive` those level with it too. Only
 * TIMELINES uses `hash`. */
size_t index_rank(const Cache *cache, IndexId id, const Record *record, uint64_t hash,
                  bool inclusive);

/* In an index by time, those with no such time come first. These count them, and them with all at
 * or before `time`. */
size_t index_count_timeless(const Tree *tree);
size_t index_count_through(const Tree *tree, int64_t time);

/* Finds the key's nearest record in TIMELINES at or before (time, seq), or after it. `kind` chooses
 * between its renew marks and everything else. */
TtlStatus timeline_find(Cache *cache, const Key *key, Kind kind, int64_t time, int64_t seq,
                        Entry *before, Entry *after);

#endif
