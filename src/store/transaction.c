/* The stack of savepoints that mirrors the host's, and undoing a write that fails. */
#include "store/transaction.h"

#include "store/backup.h"
#include "store/memory_table.h"
#include "store/stored_table.h"

/* The level of a savepoint whose transaction the host has stopped hearing about. */
#define ABANDONED (TTL_WHOLE_TRANSACTION - 1)

typedef struct {
  State state;
  size_t record_undo, backup_undo;
} Checkpoint;

/* A savepoint gets its checkpoint only at the first write after it opens, because by then the store
 * has caught up with other connections. Those still waiting for one are at the top of the stack. */
typedef struct {
  int level;
  bool is_taken;
  Checkpoint checkpoint;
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

static void take_checkpoint(const TtlStore *store, Checkpoint *checkpoint) {
  checkpoint->state = store->state;
  checkpoint->record_undo = store_is_durable(store) ? 0 : memory_table_undo_point(store->table);
  checkpoint->backup_undo = store->backup_undo.size;
}

static void take_waiting_checkpoints(TtlStore *store) {
  for (size_t i = savepoint_count(store); i && !savepoint_at(store, i - 1)->is_taken; i--) {
    take_checkpoint(store, &savepoint_at(store, i - 1)->checkpoint);
    savepoint_at(store, i - 1)->is_taken = true;
  }
}

/* A durable store keeps no undo log. The host puts its rows back, and it reads them again. */
static void return_to_checkpoint(TtlStore *store, const Checkpoint *checkpoint) {
  if (!store_is_durable(store)) {
    memory_table_undo(store->table, checkpoint->record_undo);
    backups_undo(store, checkpoint->backup_undo);
  } else if (checkpoint->state.changes != store->state.changes) {
    store->storage = STORAGE_UNKNOWN;
    store->is_stale = true;
  }
  store->state = checkpoint->state;
}

TtlStatus transaction_attempt(TtlStore *store, Attempt *attempt, void *state) {
  take_waiting_checkpoints(store);
  if (!store_is_durable(store) && transaction_is_open(store))
    memory_table_tidy(store->table, top_savepoint(store)->checkpoint.record_undo);
  Checkpoint before;
  take_checkpoint(store, &before);
  uint64_t row_writes = store->rows.writes;
  bool is_void = false;
  TtlStatus status = attempt(state, &before.state, &is_void);
  TTL_ASSERT(status || !is_void || store->state.changes == before.state.changes ||
             store->rows.writes == row_writes);
  if (status || is_void) return_to_checkpoint(store, &before);
  if (status && store->rows.writes != row_writes) store->state.broken = store->is_stale = true;
  return status;
}

void ttl_release(TtlStore *store, int level) {
  for (const Savepoint *top; (top = top_savepoint(store)) && top->level >= level;)
    store->savepoints.size -= sizeof(Savepoint);
}

TtlStatus ttl_savepoint(TtlStore *store, int level) {
  ttl_release(store, level);
  TRY(buffer_reserve(&store->savepoints, &store->host, sizeof(Savepoint)));
  store->savepoints.size += sizeof(Savepoint);
  top_savepoint(store)->level = level;
  top_savepoint(store)->is_taken = false;
  return TTL_OK;
}

void ttl_rollback_to(TtlStore *store, int level) {
  ttl_release(store, level + 1);
  const Savepoint *top = top_savepoint(store);
  if (!top || top->level == ABANDONED || !top->is_taken) return;
  return_to_checkpoint(store, &top->checkpoint);
}

void ttl_commit(TtlStore *store) {
  store->savepoints.size = store->backup_undo.size = 0;
  store->state.broken = false;
  if (store_is_durable(store)) {
    stored_table_forget_uses(store->in_storage);
  } else {
    memory_table_commit(store->table);
  }
}

void ttl_rollback(TtlStore *store) {
  ttl_rollback_to(store, TTL_WHOLE_TRANSACTION);
  ttl_release(store, TTL_WHOLE_TRANSACTION);
  if (!store->savepoints.size) ttl_commit(store);
}

TtlStatus ttl_prepare_commit(const TtlStore *store) {
  return store->state.broken ? TTL_BROKEN : TTL_OK;
}

void ttl_abandon(TtlStore *store) {
  if (store_is_durable(store)) {
    ttl_commit(store);
    return;
  }
  take_waiting_checkpoints(store);
  for (size_t i = 0; i < savepoint_count(store); i++) savepoint_at(store, i)->level = ABANDONED;
}

bool ttl_needs_stamp(const TtlStore *store) {
  const Savepoint *top = top_savepoint(store);
  return top && (!top->is_taken || top->checkpoint.state.stamp == store->state.stamp);
}

void ttl_stamp(TtlStore *store, int64_t stamp) {
  take_waiting_checkpoints(store);
  store->state.stamp = stamp;
}

void ttl_return_to_stamp(TtlStore *store, int64_t stamp, bool transaction_over) {
  for (size_t i = savepoint_count(store); i && store->state.stamp != stamp; i--) {
    const Savepoint *savepoint = savepoint_at(store, i - 1);
    if (savepoint->level != ABANDONED || savepoint->checkpoint.state.stamp != stamp) continue;
    return_to_checkpoint(store, &savepoint->checkpoint);
    /* Abandoned savepoints above it went with the rollback. The host's newer ones have not been
     * written under, or the stamp would not have gone back. */
    for (size_t above = i; above < savepoint_count(store); above++)
      savepoint_at(store, above)->checkpoint = savepoint->checkpoint;
  }
  if (transaction_over) ttl_commit(store);
}
