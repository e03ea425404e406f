/*
 * The records in memory, with their indexes and the undo log. It knows nothing of storage or of
 * what the operations mean.
 *
 * A removed record keeps its bytes until cache_commit() or cache_tidy(), so undoing never needs
 * memory, and an operation may go on reading a record that it has just replaced.
 */
#ifndef TTL_CACHE_H
#define TTL_CACHE_H

#include "keymap.h"
#include "record.h"
#include "tree.h"

/* The ordered indexes of index.h. */
typedef enum {
  LIVE_BY_KEY,
  LIVE_BY_DEADLINE,
  ALL_BY_KEY,
  ALL_BY_DEADLINE,
  ALL_BY_SINCE,
  ALL_BY_UNTIL,
  ALL_BY_NUMBER, /* text keys that look numeric */
  TIMELINES,     /* each key's closed versions and marks, in order of time */
  INDEXES
} IndexId;

typedef struct {
  Tree tree;
  size_t idle_changes;
} Index;

typedef struct {
  int64_t heads, head_bytes; /* claims are not among them */
  int64_t claims, closed, renew_marks;
} Census;

/* Empty when zeroed, apart from `slab.host`. */
typedef struct {
  Secret secret;
  Slab slab;
  Keymap keys;
  Index indexes[INDEXES];
  unsigned built_indexes; /* a bit for each */
  Census census;
  uint64_t changes; /* while it stands still, handles and ranks stay valid */
  int64_t last_use, use_lead;
  Buffer undo;
  size_t undo_tidy_size, removed_bytes; /* its size after the last tidy; those removed since */
  size_t undone;                        /* records that a rollback has taken out */
  uint32_t next_shard, next_page;       /* where returning memory goes on */
} Cache;

/* A record in the cache, decoded. `handle` is 0 if there is none. */
typedef struct {
  Handle handle;
  Record record;
} Entry;

/* Forgets every record, and the undo log. */
void cache_clear(Cache *cache);
size_t cache_memory(const Cache *cache);

void cache_read(const Cache *cache, Handle handle, Entry *entry);
/* The same, and returns its key's hash. */
uint64_t cache_read_hashed(const Cache *cache, Handle handle, Entry *entry);
/* Finds the key's head of one lane. */
bool cache_find(const Cache *cache, const Key *key, Kind lane, Entry *entry);

/* Copies a record in. A head's key must have none in that lane. It counts as used now, or without
 * `is_use` in the order of seqs. */
TtlStatus cache_add(Cache *cache, const Record *record, uint64_t hash, bool is_use);
TtlStatus cache_remove(Cache *cache, const Entry *entry, uint64_t hash);
/* Adds a record that was in storage all along, so there is nothing to undo. */
TtlStatus cache_load(Cache *cache, const Record *record, uint64_t hash);

/* Starts keeping times of use, in the order in which the heads were written. */
TtlStatus cache_track_use(Cache *cache);
void cache_use(Cache *cache, Handle handle);
/* Has whatever was written after `seq` count as used after all uses so far. */
void cache_pass_uses(Cache *cache, int64_t seq);

/* Points in the undo log are values of `undo.size`. */
void cache_undo(Cache *cache, size_t point);
void cache_commit(Cache *cache);
/* Bounds the undo log by freeing what came and went after `point`, the newest savepoint. */
void cache_tidy(Cache *cache, size_t point);

bool cache_is_sound(const Cache *cache);

/* A small record spans up to three cache lines, which are best waited for together. */
static inline PREFETCHER void cache_prefetch(const Cache *cache, Handle handle) {
  const uint8_t *bytes = slab_bytes(&cache->slab, handle);
  uint32_t size = slab_page(&cache->slab, handle)->slot_size;
  __builtin_prefetch(bytes);
  __builtin_prefetch(bytes + size / 2);
  __builtin_prefetch(bytes + size - 1);
}

/* When a closed record should first be looked at for pruning: once the horizon is past this. */
static inline int64_t closed_due(const Record *record) {
  return record->end.reason == RENEWED ? INT64_MIN : saturating_add(record_until(record), -1);
}

#endif
