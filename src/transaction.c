#include "transaction.h"

#include "backup.h"

/* The level of a savepoint whose transaction the host has stopped hearing about. */
#define ABANDONED (TTL_WHOLE_TRANSACTION - 1)

/* Its snapshot is taken at the first write after it, by when the store has caught up with other
 * connections. So those with snapshots are at the bottom of the stack. */
typedef struct {
  int level;
  bool taken;
  Snapshot snapshot;
} Savepoint;

static size_t savepoint_count(const TtlStore *store) {
  return store->savepoints.size / sizeof(Savepoint);
}

static Savepoint *savepoint_at(const TtlStore *store, size_t index) {
  return (Savepoint *)(void *)store->savepoints.data + index;
}

static Savepoint *top_savepoint(const TtlStore *store) {
  return store->savepoints.size ? savepoint_at(store, savepoint_count(store) - 1) : NULL;
}

static void take_snapshot(const TtlStore *store, Snapshot *snapshot) {
  snapshot->state = store->state;
  snapshot->generation = store->generation;
  snapshot->cache_undo = store->cache.undo.size;
  snapshot->backup_undo = store->backup_undo.size;
  snapshot->tail_bytes = store->tail.batch.frames.size;
  snapshot->tail_run = store->tail.run;
}

static void take_waiting_snapshots(TtlStore *store) {
  for (size_t i = savepoint_count(store); i && !savepoint_at(store, i - 1)->taken; i--) {
    take_snapshot(store, &savepoint_at(store, i - 1)->snapshot);
    savepoint_at(store, i - 1)->taken = true;
  }
}

void transaction_begin_write(TtlStore *store, Snapshot *snapshot) {
  take_waiting_snapshots(store);
  const Savepoint *top = top_savepoint(store);
  if (top && top->snapshot.generation == store->generation) {
    cache_tidy(&store->cache, top->snapshot.cache_undo);
  }
  take_snapshot(store, snapshot);
}

bool transaction_has_written(const TtlStore *store) {
  return store->savepoints.size && savepoint_at(store, 0)->taken;
}

void transaction_restore(TtlStore *store, const Snapshot *snapshot) {
  if (snapshot->generation != store->generation || store->loaded_step > snapshot->state.step) {
    store_detach(store);
  } else if (snapshot->state.step != store->state.step) {
    cache_undo(&store->cache, snapshot->cache_undo);
    backups_undo(store, snapshot->backup_undo);
    store->stale = store->durable;
    /* It will be read again, but first it may have to show how much of a run the cache has. */
    if (store->tail.run != snapshot->tail_run) store->tail.run = NO_RUN;
    if (store->tail.run != NO_RUN) store->tail.batch.frames.size = snapshot->tail_bytes;
  }
  store->state = snapshot->state;
  store->tail.catalog_changed = false;
}

void ttl_release(TtlStore *store, int level) {
  for (const Savepoint *top; (top = top_savepoint(store)) && top->level >= level;) {
    store->savepoints.size -= sizeof(Savepoint);
  }
}

TtlStatus ttl_savepoint(TtlStore *store, int level) {
  ttl_release(store, level);
  TRY(buffer_reserve(&store->savepoints, &store->host, sizeof(Savepoint)));
  store->savepoints.size += sizeof(Savepoint);
  top_savepoint(store)->level = level;
  top_savepoint(store)->taken = false;
  return TTL_OK;
}

void ttl_rollback_to(TtlStore *store, int level) {
  ttl_release(store, level + 1);
  Savepoint *top = top_savepoint(store);
  if (!top || top->level == ABANDONED || !top->taken) return;
  transaction_restore(store, &top->snapshot);
  top->taken = false;
}

static void keep_changes(TtlStore *store) {
  store->savepoints.size = store->backup_undo.size = 0;
  store->state.broken = false;
  cache_commit(&store->cache);
}

void ttl_rollback(TtlStore *store) {
  ttl_rollback_to(store, TTL_WHOLE_TRANSACTION);
  ttl_release(store, TTL_WHOLE_TRANSACTION);
  if (!store->savepoints.size) keep_changes(store);
}

TtlStatus ttl_prepare_commit(const TtlStore *store) {
  return store->state.broken ? TTL_BROKEN : TTL_OK;
}

void ttl_commit(TtlStore *store) {
  keep_changes(store);
}

void ttl_abandon(TtlStore *store) {
  if (store->durable) {
    keep_changes(store);
    return;
  }
  take_waiting_snapshots(store);
  for (size_t i = 0; i < savepoint_count(store); i++) savepoint_at(store, i)->level = ABANDONED;
}

bool ttl_needs_stamp(const TtlStore *store) {
  const Savepoint *top = top_savepoint(store);
  return top && (!top->taken || top->snapshot.state.stamp == store->state.stamp);
}

void ttl_stamp(TtlStore *store, int64_t stamp) {
  take_waiting_snapshots(store);
  store->state.stamp = stamp;
}

void ttl_rewind(TtlStore *store, int64_t stamp, bool transaction_over) {
  for (size_t i = savepoint_count(store); i && store->state.stamp != stamp; i--) {
    const Savepoint *savepoint = savepoint_at(store, i - 1);
    if (savepoint->level != ABANDONED || savepoint->snapshot.state.stamp != stamp) continue;
    transaction_restore(store, &savepoint->snapshot);
    /* Abandoned savepoints above it went with the rollback. The host's newer ones have not been
     * written under, or the stamp would not have gone back. */
    for (size_t above = i; above < savepoint_count(store); above++) {
      savepoint_at(store, above)->snapshot = savepoint->snapshot;
    }
  }
  if (transaction_over) keep_changes(store);
}
