/*
 * A store's parts, for the engine's own files.
 *
 * Every change is a record. An operation emits records (log.h), each of which is applied to the
 * cache (apply.h) and, in a durable store, joins the tail of the log. Tails are dealt into a trie
 * (trie.h), from which a connection loads the keys it needs (load.h).
 *
 * Times in here are the store's own, which on the wall clock run `clock_offset` ahead of the
 * system's. The functions of ttl.h convert.
 */
#ifndef TTL_STORE_H
#define TTL_STORE_H

#include "cache.h"
#include "coverage.h"

/* Changes seldom, and has a row of its own. */
typedef struct {
  TtlOptions options;
  int64_t floor;        /* history before this went under an earlier setting */
  int64_t clock_offset; /* grows when the system's clock steps back */
  int64_t last_restore;
  int64_t backup_count, backup_drops;
} Catalog;

/* Changes with every write, and travels in each row of the log. */
typedef struct {
  bool started;      /* the clock has a reading; until then it is INT64_MIN */
  bool numeric_text; /* some text key has looked like a number */
  bool swept;        /* nothing was logged since a full sweep */
  int64_t clock;
  int64_t seq;         /* the last one given out */
  int64_t keys, bytes; /* of all heads, loaded or not; kept only under a limit */
  int64_t claims_last; /* no claim lasts beyond this */
  int64_t unmarked;    /* the latest renew, or delete of nothing, that left no mark (late.c) */
  int64_t due;         /* no head's `last` is before this */
} Ledger;

/* The newest row of the log that the cache reflects. Row 0 means that nothing is stored. */
typedef struct {
  int64_t row;
  uint64_t sum;
} Position;

/* All that a rollback restores by copying. */
typedef struct {
  Catalog catalog;
  Ledger ledger;
  Position position;
  uint64_t step; /* counts changes, so that two states can be told apart */
  int64_t stamp, evictions;
  bool broken;
} State;

typedef struct {
  State state;
  uint64_t generation;
  size_t cache_undo, backup_undo, tail_bytes;
  int64_t tail_run;
} Snapshot;

/* Records in frames (frame.h), and the sum of their weights. */
typedef struct {
  Buffer frames;
  int64_t weight;
} Batch;

#define NO_RUN (-1)
#define TAG_BYTES 4

/* The log since it was last dealt. The frames from `written` on are not yet in a row. */
typedef struct {
  Batch batch;
  size_t written;
  int64_t run; /* that it will become; NO_RUN if a rollback has left the frames of another */
  Buffer tags; /* the first bytes of the sums of its rows, and of the row before them */
  Buffer row;
  bool catalog_changed;
} Tail;

struct TtlStore {
  TtlHost host;
  TtlRows rows;
  bool durable;
  TtlOptions declared_options;

  State state;
  Buffer backups, backup_undo; /* backup.h */
  Buffer savepoints;           /* transaction.c */

  Cache cache;
  Coverage present, past; /* the buckets whose heads, and whose closed records, are loaded */
  uint64_t generation;    /* counts the times the cache was dropped */
  uint64_t loaded_step;   /* `state.step` at the last load: undoing past it drops the cache */
  uint32_t loads, leaf_buckets;
  int64_t drops_seen;

  bool attached; /* the cache is a true picture of storage at `state.position` */
  bool stale;    /* the catalog, backups and tail must be read again */
  Tail tail;
  int64_t *dues; /* dues.h */
  bool dues_changed;
  int64_t seq_before_update; /* when the latest UPDATE statement began to write */
  uint64_t rows_changed;

  TtlScan *scans; /* those that are open */
  int64_t hits, misses;
  TtlFault fault;
};

/* Empties the cache of a durable store, to be loaded again as needed. */
void store_unload(TtlStore *store);
/* The same, but only a refresh or a reset makes the store usable again. */
void store_detach(TtlStore *store);

static inline TtlStatus store_damaged(TtlStore *store, const char *damage) {
  store->fault.damage = damage;
  return TTL_CORRUPT;
}

static inline bool store_is_limited(const TtlStore *store) {
  return store->state.catalog.options.max_keys || store->state.catalog.options.max_bytes;
}

#endif
