/* Ending the keys and claims that have expired, and evicting keys to meet a size limit. */
#include "store/reclaim.h"

#include "store/versions.h"

typedef struct {
  TtlStore *store;
  int64_t keys;
} Reclaiming;

static TtlStatus end_expired(void *state, const Found *found) {
  Reclaiming *reclaiming = state;
  reclaiming->keys += found->record.kind == KIND_VALUE;
  return version_end(reclaiming->store, found, EXPIRED);
}

TtlStatus reclaim_expired(TtlStore *store, int64_t time, int64_t budget, int64_t *removed) {
  Table *table = store->table;
  Reclaiming reclaiming = {store, 0};
  if (store->state.header.counts.claims)
    TRY(table->methods->visit_queue(table, QUEUE_EXPIRED_CLAIMS, time, budget, end_expired,
                                    &reclaiming));
  TRY(table->methods->visit_queue(table, QUEUE_EXPIRED_KEYS, time, budget, end_expired,
                                  &reclaiming));
  *removed = reclaiming.keys;
  return TTL_OK;
}

/* ---- Limits ---- */

TtlStatus reclaim_check_fit(const TtlStore *store, int64_t keys, int64_t bytes) {
  const TtlOptions *options = store_options(store);
  bool over = (options->max_keys && keys > options->max_keys) ||
              (options->max_bytes && bytes > options->max_bytes);
  return over ? TTL_OVER_LIMIT : TTL_OK;
}

static bool is_over_limit(const TtlStore *store) {
  const Counts *counts = &store->state.header.counts;
  return reclaim_check_fit(store, counts->keys, counts->bytes);
}

static TtlStatus end_for_room(TtlStore *store, const Found *found, Reason reason) {
  TRY(version_end(store, found, reason));
  return is_over_limit(store) ? TTL_OK : TTL_STOPPED;
}

static TtlStatus expire_for_room(void *store, const Found *found) {
  return end_for_room(store, found, EXPIRED);
}

static TtlStatus evict_for_room(void *store, const Found *found) {
  ((TtlStore *)store)->state.evictions++;
  return end_for_room(store, found, EVICTED);
}

TtlStatus reclaim_to_limits(TtlStore *store, int64_t time) {
  /* Live claims go before the last key, which is the one that was just written. */
  const Counts *counts = &store->state.header.counts;
  const struct {
    Queue queue;
    int64_t time, spared;
    const int64_t *count;
    Visitor *visit;
  } steps[] = {{QUEUE_EXPIRED_KEYS, time, 0, &counts->keys, expire_for_room},
               {QUEUE_EXPIRED_CLAIMS, time, 0, &counts->claims, expire_for_room},
               {QUEUE_LEAST_USED, NEVER, 1, &counts->keys, evict_for_room},
               {QUEUE_EXPIRED_CLAIMS, NEVER, 0, &counts->claims, expire_for_room},
               {QUEUE_LEAST_USED, NEVER, 0, &counts->keys, evict_for_room}};
  for (size_t i = 0; is_over_limit(store); i++) {
    if (i == sizeof steps / sizeof *steps)
      return store_damaged(store, "the totals count keys that are not there");
    TRY(store->table->methods->visit_queue(store->table, steps[i].queue, steps[i].time,
                                           *steps[i].count - steps[i].spared, steps[i].visit,
                                           store));
  }
  return TTL_OK;
}
