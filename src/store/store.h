/* A store's parts, which the files of rules in this folder share. */
#ifndef TTL_STORE_H
#define TTL_STORE_H

#include "lsm/rows.h"
#include "store/table.h"

/* A backup is a time and a seq. It holds the versions that were current at that seq and live at
 * that time, and retention keeps those for as long as it exists. */
typedef struct {
  int64_t time, seq;
  int64_t keys;
  int64_t alias; /* another time that it answers to, or the same one */
} Backup;

/* What a durable store found at its last refresh. */
typedef enum {
  STORAGE_UNKNOWN, /* it has not looked, or the refresh failed */
  STORAGE_EMPTY,
  STORAGE_CURRENT,
  STORAGE_OLD_UNREAD, /* format 1 (upgrade.h) */
  STORAGE_OLD_IN_MEMORY
} StorageState;

/* What an open scan needs of the store while writes go on. */
typedef struct Snapshot {
  struct Snapshot *next;
  enum {
    SNAPSHOT_IDLE,
    SNAPSHOT_DELAYS_EXPIRY, /* writes reclaim no key that is live at `time` */
    SNAPSHOT_KEEPS_VERSIONS /* nor is any version dropped that is live then */
  } need;
  int64_t time;
  /* Called before each write, which could remove a large value from under the scan. */
  TtlStatus (*secure)(struct Snapshot *snapshot);
} Snapshot;

struct TtlStore {
  TtlHost host;
  TtlOptions declared_options;
  State state;
  Table *table; /* one of the two below */
  Table *in_memory, *in_storage;

  Rows rows;
  StorageState storage;
  bool is_stale;
  uint64_t old_fingerprint;

  Buffer backups;       /* of Backup, in order of seq */
  Buffer backup_undo;   /* in a memory store, the changes that would put `backups` back */
  size_t backups_saved; /* in a durable store, how many at the start match their rows */
  Buffer savepoints;    /* of Savepoint (transaction.c), outermost first */
  Snapshot *snapshots;
  int64_t update_seq; /* the last seq before the running UPDATE statement */
  int64_t hits, misses;
  TtlFault fault;
};

static inline bool store_is_durable(const TtlStore *store) {
  return store->in_storage;
}

static inline const TtlOptions *store_options(const TtlStore *store) {
  return &store->state.catalog.options;
}

static inline int64_t store_next_seq(TtlStore *store) {
  return ++store->state.header.seq;
}

#define CATALOG_TAGS (1 << 27) /* few enough that a tag takes four bytes of each log row */

/* Has the write store the catalog, and other connections read it and the backups again. */
static inline void store_note_catalog_change(TtlStore *store) {
  uint32_t step;
  store->host.randomize(&step, sizeof step);
  int64_t *tag = &store->state.header.catalog_tag;
  *tag = wrapping_add(*tag, 1 + step % (CATALOG_TAGS - 1)) & (CATALOG_TAGS - 1);
  store->state.changes++;
}

static inline TtlStatus store_damaged(TtlStore *store, const char *damage) {
  store->fault.damage = damage;
  return TTL_CORRUPT;
}

/* Returns `status`, with two times for its message. */
static inline TtlStatus store_refuse(TtlStore *store, TtlStatus status, int64_t time,
                                     int64_t bound) {
  store->fault.time = time;
  store->fault.bound = bound;
  return status;
}

#endif
