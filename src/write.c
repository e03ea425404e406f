#include "write.h"

#include "backup.h"
#include "clock.h"
#include "evict.h"
#include "log.h"
#include "reclaim.h"
#include "retention.h"
#include "scan.h"
#include "transaction.h"

enum { KEYED = 1, MAY_BE_LATE = 2, TIMELESS = 4 };

static const struct {
  Operation *run;
  int traits;
} operations[] = {
    [TTL_SET] = {op_set, KEYED | MAY_BE_LATE},
    [TTL_INSERT] = {op_insert, KEYED},
    [TTL_ADD] = {op_add, KEYED},
    [TTL_UPDATE] = {op_update, KEYED},
    [TTL_DELETE] = {op_delete, KEYED | MAY_BE_LATE},
    [TTL_RENEW] = {op_renew, KEYED | MAY_BE_LATE},
    [TTL_INCR] = {op_incr, KEYED},
    [TTL_TAKE] = {op_take, KEYED},
    [TTL_CLAIM] = {op_claim, KEYED},
    [TTL_FILL] = {op_fill, KEYED},
    [TTL_RELEASE] = {op_release, KEYED},
    [TTL_BACKUP] = {op_backup, 0},
    [TTL_RESTORE] = {op_restore, 0},
    [TTL_SWEEP] = {op_sweep, 0},
    [TTL_DROP_BACKUP] = {op_drop_backup, TIMELESS},
    [TTL_CONFIGURE] = {op_configure, TIMELESS},
    [TTL_RESET] = {op_reset, TIMELESS},
};

bool ttl_op_has_time(TtlOp op) {
  return !(operations[op].traits & TIMELESS);
}

TtlStatus request_check_sizes(const TtlRequest *request) {
  if (operations[request->op].traits & KEYED && request->key.type == TTL_NULL) return TTL_NULL_KEY;
  if (request->key.size > TTL_MAX_KEY_BYTES) return TTL_KEY_TOO_BIG;
  return request->value.size > TTL_MAX_VALUE_BYTES ? TTL_VALUE_TOO_BIG : TTL_OK;
}

static TtlStatus check_late(TtlStore *store, TtlOp op, int64_t now) {
  int64_t clock = store->state.ledger.clock, horizon = clock_horizon(store);
  if (!ttl_options(store)->apply_late) return clock_refuse(store, TTL_BEFORE_CLOCK, now, clock);
  if (!(operations[op].traits & MAY_BE_LATE)) {
    return clock_refuse(store, TTL_CANNOT_BE_LATE, now, clock);
  }
  const Backup *newest = backups_at(store, INT64_MAX);
  int64_t barrier = later(store->state.catalog.last_restore, newest ? newest->time : INT64_MIN);
  if (now < barrier) return clock_refuse(store, TTL_BEFORE_BACKUP, now, barrier);
  if (now < horizon) return clock_refuse(store, TTL_UNCOVERED, now, horizon);
  int64_t unmarked = store->state.ledger.unmarked;
  return now < unmarked ? clock_refuse(store, TTL_BEFORE_UNMARKED, now, unmarked) : TTL_OK;
}

static TtlStatus move_clock(Write *write) {
  TtlStore *store = write->store;
  Ledger *ledger = &store->state.ledger;
  write->now = ledger->clock;
  bool has_time = ttl_options(store)->wall_clock && ledger->started;
  if (!ttl_op_has_time(write->request->op) && !has_time) return TTL_OK;
  write->now = clock_write_time(store, write->request);
  if (is_late(write)) return check_late(store, write->request->op, write->now);
  ledger->clock = write->now;
  ledger->started = true;
  return TTL_OK;
}

/* The wall clock moves by itself, so only a sweep is worth a row just to say so. */
static bool is_worth_a_row(const Write *write, const State *before) {
  const TtlStore *store = write->store;
  const State *state = &store->state;
  if (state->step != before->step || store->tail.catalog_changed || write->thorough) return true;
  if (state->ledger.unmarked != before->ledger.unmarked) return true;
  if (ttl_options(store)->wall_clock && write->request->op != TTL_SWEEP) return false;
  return state->ledger.clock != before->ledger.clock ||
         state->ledger.started != before->ledger.started;
}

static TtlStatus run_write(Write *write, const State *before) {
  TtlStore *store = write->store;
  TtlOp op = write->request->op;
  TRY(move_clock(write));
  TRY(operations[op].run(write));
  if (write->declined) return TTL_OK;
  if (op != TTL_SWEEP) TRY(reclaim_some(store));
  if (store_is_limited(store)) TRY(evict_to_limits(store));
  TRY(retention_prune(store, 4 + 2 * (int64_t)(store->state.step - before->step)));
  write->declined = !is_worth_a_row(write, before);
  if (write->declined) return TTL_OK;
  return write->thorough ? log_flush_thoroughly(store) : log_flush(store);
}

static TtlStatus run_atomically(Write *write, bool create) {
  TtlStore *store = write->store;
  Snapshot before;
  transaction_begin_write(store, &before);
  uint64_t rows_changed = store->rows_changed;
  TtlStatus status = create ? log_create(store) : run_write(write, &before.state);
  if (status || write->declined) transaction_restore(store, &before);
  if (status && store->rows_changed != rows_changed) store->state.broken = store->stale = true;
  return status;
}

TtlStatus ttl_write(TtlStore *store, const TtlRequest *request, TtlResult *result) {
  *result = (TtlResult){0};
  if (store->state.broken) return TTL_BROKEN;
  TRY(request_check_sizes(request));
  /* A reset must work even on a store too damaged to read. */
  if (store->scans && request->op != TTL_RESET) TRY(scans_secure_values(store));
  Write write = {.store = store, .request = request, .result = result};
  if (store->durable && !store->attached) TRY(run_atomically(&write, true));
  if (operations[request->op].traits & KEYED)
    write.key = key_make(&store->cache.secret, &request->key);
  keymap_prefetch(&store->cache.keys, write.key.hash);
  TtlStatus status = run_atomically(&write, false);
  if (status) {
    store->host.release(result->owned);
    *result = (TtlResult){0};
  }
  return status;
}
