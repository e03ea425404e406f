/* ttl_write(): what every write does before and after its own operation. */
#include "lsm/log.h"
#include "store/backup.h"
#include "store/claim.h"
#include "store/configure.h"
#include "store/durable.h"
#include "store/erase.h"
#include "store/import.h"
#include "store/keys.h"
#include "store/rebuild.h"
#include "store/reclaim.h"
#include "store/restore.h"
#include "store/retention.h"
#include "store/stored_table.h"
#include "store/transaction.h"

/* Several times what a write can add, so that a backlog shrinks. */
#define RECLAIMS_PER_WRITE 8
/* In storage, finding the front of a queue costs as much as removing several keys from it. */
#define WRITES_PER_CLEANUP 8

static TtlStatus op_repair(Write *write) {
  TtlStore *store = write->store;
  if (store_is_durable(store)) TRY(rebuild_store(store));
  View present = view_of_present(ttl_present(store, write->request->when.system_ms));
  int64_t keys;
  write->now = min64(present.time, store->state.header.clock);
  write->compacts = store_is_durable(store);
  TRY(view_count(store, &present, &keys));
  return write_answer(write, keys);
}

enum {
  KEYED = 1,        /* needs a key */
  MAY_BE_LATE = 2,  /* under late=apply, may name a time before the clock */
  TIMELESS = 4,     /* takes no `now` */
  STARTS_AFRESH = 8 /* trusts nothing that was read before, so it works on a damaged store */
};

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
    [TTL_FORGET] = {op_forget, KEYED | TIMELESS},
    [TTL_REWIND] = {op_rewind, TIMELESS},
    [TTL_CONFIGURE] = {op_configure, TIMELESS},
    [TTL_RESET] = {op_reset, TIMELESS | STARTS_AFRESH},
    [TTL_REPAIR] = {op_repair, TIMELESS | STARTS_AFRESH},
};

bool ttl_op_has_time(TtlOp op) {
  return !(operations[op].traits & TIMELESS);
}

static TtlStatus check_sizes(const TtlRequest *request) {
  if (operations[request->op].traits & KEYED && request->key.type == TTL_NULL) return TTL_NULL_KEY;
  if (request->key.size > TTL_MAX_KEY_BYTES) return TTL_KEY_TOO_BIG;
  if (request->tag.size > TTL_MAX_KEY_BYTES) return TTL_TAG_TOO_BIG;
  return request->value.size > TTL_MAX_VALUE_BYTES ? TTL_VALUE_TOO_BIG : TTL_OK;
}

/* ---- The time of a write ---- */

static TtlStatus check_late(TtlStore *store, TtlOp op, int64_t now) {
  int64_t clock = store->state.header.clock, horizon = clock_horizon(store);
  if (!store_options(store)->apply_late) return store_refuse(store, TTL_BEFORE_CLOCK, now, clock);
  if (!(operations[op].traits & MAY_BE_LATE))
    return store_refuse(store, TTL_CANNOT_BE_LATE, now, clock);
  const Backup *latest = backups_at(store, INT64_MAX);
  int64_t barrier = max64(store->state.catalog.last_restore, latest ? latest->time : INT64_MIN);
  if (now < barrier) return store_refuse(store, TTL_BEFORE_BACKUP, now, barrier);
  if (now < horizon) return store_refuse(store, TTL_UNCOVERED, now, horizon);
  int64_t unmarked = store->state.header.unmarked;
  return now < unmarked ? store_refuse(store, TTL_BEFORE_UNMARKED, now, unmarked) : TTL_OK;
}

/* A backup has its millisecond to itself, so what comes within it starts a moment later. */
static void follow_system_clock(TtlStore *store, int64_t now) {
  const Backup *newest = backups_newest(store);
  if (newest && newest->time >= now && newest->time < now + WALL_TOLERANCE_MS)
    now = newest->time + 1;
  if (now < store->state.header.clock) clock_step_back(store, now);
  store->state.header.clock = now;
}

static TtlStatus move_clock(Write *write) {
  TtlStore *store = write->store;
  Header *header = &store->state.header;
  const TtlRequest *request = write->request;
  bool is_wall = store_options(store)->wall_clock, has_time = ttl_op_has_time(request->op);
  write->now = header->clock;
  if (!has_time && !(is_wall && header->has_clock)) return TTL_OK;
  header->has_clock = true;
  if (is_wall && !(has_time && request->when.is_named)) {
    write->now = request->when.system_ms;
    follow_system_clock(store, write->now);
    return TTL_OK;
  }
  write->now = request->when.time;
  if (is_wall && write->now > request->when.system_ms)
    return store_refuse(store, TTL_IN_THE_FUTURE, write->now, request->when.system_ms);
  const Backup *newest = backups_newest(store);
  if (is_wall && newest && newest->time == write->now) write->now++;
  write->is_late = write->now < header->clock;
  if (write->is_late) return check_late(store, request->op, write->now);
  header->clock = write->now;
  return TTL_OK;
}

/* ---- Housekeeping ---- */

/* What an open scan still shows is left alone. So is what only one reading of the wall clock calls
 * expired, as that may be a glitch, or the clock of a writer who is ahead of the others. */
static int64_t reclaimable_through(const Write *write, const State *before) {
  const TtlStore *store = write->store;
  int64_t time = write->is_late ? store->state.header.clock : write->now;
  if (store_options(store)->wall_clock) time = min64(time, before->header.clock);
  for (const Snapshot *snapshot = store->snapshots; snapshot; snapshot = snapshot->next) {
    if (snapshot->need != SNAPSHOT_IDLE) time = min64(time, snapshot->time);
  }
  return min64(time, store->state.header.clock);
}

static TtlStatus clean_up(const Write *write, const State *before) {
  TtlStore *store = write->store;
  int64_t turns = 1, removed; /* `turns` is how many writes' shares of the work this one does */
  if (store_is_durable(store))
    turns =
        log_position(stored_table_map(store->table)) % WRITES_PER_CLEANUP ? 0 : WRITES_PER_CLEANUP;
  if (turns && write->request->op != TTL_SWEEP) {
    TRY(reclaim_expired(store, reclaimable_through(write, before), turns * RECLAIMS_PER_WRITE,
                        &removed));
  }
  if (options_limit_size(store_options(store)))
    TRY(reclaim_to_limits(store, min64(write->now, store->state.header.clock)));
  return turns ? retention_prune(store, turns * 3 * RECLAIMS_PER_WRITE) : TTL_OK;
}

/* ---- The whole ---- */

/* The wall clock moves by itself, so only a sweep is worth a row just to say so. */
static bool is_worth_saving(const Write *write, const State *before) {
  const State *state = &write->store->state;
  if (state->changes != before->changes || write->compacts) return true;
  if (state->header.unmarked != before->header.unmarked) return true;
  if (state->catalog.options.wall_clock && write->request->op != TTL_SWEEP &&
      !write->request->when.is_named) {
    return false;
  }
  return state->header.clock != before->header.clock ||
         state->header.has_clock != before->header.has_clock;
}

static TtlStatus attempt_write(void *state, const State *before, bool *is_void) {
  Write *write = state;
  TtlStore *store = write->store;
  bool passes_uses =
      store_is_durable(store) && !(operations[write->request->op].traits & STARTS_AFRESH);
  TRY(move_clock(write));
  if (passes_uses) stored_table_reserve_uses(store->in_storage);
  TRY(operations[write->request->op].run(write));
  *is_void = write->declined;
  if (*is_void) return TTL_OK;
  if (passes_uses) TRY(stored_table_pass_uses(store->in_storage));
  TRY(clean_up(write, before));
  *is_void = !is_worth_saving(write, before);
  if (*is_void || !store_is_durable(store)) return TTL_OK;
  bool catalog_changed = write->request->op == TTL_REPAIR ||
                         store->state.header.catalog_tag != before->header.catalog_tag;
  return durable_save(store, catalog_changed, write->compacts);
}

static TtlStatus attempt_creation(void *store, const State *before, bool *is_void) {
  (void)before, (void)is_void;
  TRY(durable_create(store));
  return durable_save(store, true, false);
}

/* Leaves storage in the present format, unless the operation itself will. */
static TtlStatus prepare_storage(TtlStore *store, TtlOp op) {
  if (store->storage == STORAGE_EMPTY) return transaction_attempt(store, attempt_creation, store);
  bool is_old = store->storage == STORAGE_OLD_UNREAD || store->storage == STORAGE_OLD_IN_MEMORY;
  return is_old && op != TTL_RESET ? import_convert(store) : TTL_OK;
}

TtlStatus ttl_write(TtlStore *store, const TtlRequest *request, TtlResult *result) {
  bool starts_afresh = operations[request->op].traits & STARTS_AFRESH;
  *result = (TtlResult){0};
  if (store->state.broken) return TTL_BROKEN;
  TTL_ASSERT(starts_afresh || !store->is_stale);
  /* The write that stores the options of a new store comes before it joins the transaction. */
  TTL_ASSERT(transaction_is_open(store) || request->op == TTL_CONFIGURE);
  TRY(check_sizes(request));
  for (Snapshot *snapshot = store->snapshots; snapshot && !starts_afresh; snapshot = snapshot->next)
    TRY(snapshot->secure(snapshot));
  TRY(prepare_storage(store, request->op));
  Write write = {.store = store,
                 .request = request,
                 .key = value_normalize(&request->key),
                 .tag = value_normalize(&request->tag),
                 .result = result};
  TtlStatus status = transaction_attempt(store, attempt_write, &write);
  if (status) {
    store->host.release(result->owned);
    *result = (TtlResult){0};
  }
  return status;
}

TtlStatus ttl_would_grant(TtlStore *store, const TtlRequest *claim, bool *granted) {
  bool is_wall = store_options(store)->wall_clock;
  int64_t now = is_wall ? claim->when.system_ms : claim->when.time, live_through;
  TRY(check_sizes(claim));
  TRY(clock_last_instant(store, now, claim->claim.lease, &live_through));
  /* The write itself reports that it is late, and converts an old store rather than reading it. */
  *granted = true;
  if ((!is_wall && now < store->state.header.clock) || store->storage == STORAGE_OLD_UNREAD)
    return TTL_OK;
  TtlValue key = value_normalize(&claim->key);
  return claim_is_free(store, &key, now, claim->claim.window, granted);
}
