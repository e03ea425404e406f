/* Claims: the right to refresh a key. One is a head like any other, so it expires by itself. */
#include "clock.h"
#include "load.h"
#include "log.h"
#include "read.h"
#include "write.h"

/* The largest integer that JavaScript holds exactly. */
#define MAX_TOKEN ((INT64_C(1) << 53) - 1)

static TtlStatus find_claim(TtlStore *store, const Key *key, int64_t now, Entry *claim) {
  claim->handle = 0;
  if (store->state.ledger.claims_last < now) return TTL_OK;
  TRY(load_key(store, key, PRESENT_ONLY));
  if (cache_find(&store->cache, key, KIND_CLAIM, claim) && !record_is_live(&claim->record, now)) {
    claim->handle = 0;
  }
  return TTL_OK;
}

TtlStatus void_claim(Write *write, const Key *key) {
  TtlStore *store = write->store;
  Entry claim;
  TRY(find_claim(store, key, store->state.ledger.clock, &claim));
  return claim.handle ? log_emit_removal(store, &claim.record, key->hash, DELETED, write->now)
                      : TTL_OK;
}

static TtlStatus may_claim(TtlStore *store, const Key *key, int64_t now, int64_t window,
                           bool *may) {
  Entry claim, live;
  TRY(find_claim(store, key, now, &claim));
  TRY(find_live(store, key, now, &live));
  *may = !claim.handle && (!live.handle || live.record.last < saturating_add(now, window));
  return TTL_OK;
}

TtlStatus ttl_would_grant(TtlStore *store, const TtlRequest *claim, bool *granted) {
  int64_t now = time_in(store, ttl_options(store)->wall_clock ? ttl_present(store, claim->now)
                                                              : claim->now),
          last;
  TRY(request_check_sizes(claim));
  TRY(clock_last_instant(store, now, claim->ttl, &last));
  Key key = key_make(&store->cache.secret, &claim->key);
  *granted = true; /* if it is late, so that the write says so */
  return now < store->state.ledger.clock ? TTL_OK
                                         : may_claim(store, &key, now, claim->number, granted);
}

TtlStatus op_claim(Write *write) {
  TtlStore *store = write->store;
  Record claim = {.kind = KIND_CLAIM, .key = write->key.value, .since = write->now};
  bool granted;
  claim.ttl = write->request->ttl;
  TRY(clock_last_instant(store, write->now, claim.ttl, &claim.last));
  TRY(may_claim(store, &write->key, write->now, write->request->number, &granted));
  write->declined = !granted;
  if (!granted) return TTL_OK;

  uint64_t random;
  store->host.randomize(&random, sizeof random);
  claim.value = write->result->value = integer_value((int64_t)(random % MAX_TOKEN) + 1);
  store->state.ledger.claims_last = later(store->state.ledger.claims_last, claim.last);
  return log_emit_new(store, &claim, write->key.hash);
}

/* Answers whether the request's token holds the claim, and if so does `act`, which voids it. */
static TtlStatus with_claim(Write *write, Operation *act) {
  Entry claim;
  TtlValue token = integer_value(write->request->number);
  TRY(find_claim(write->store, &write->key, write->now, &claim));
  bool holds = claim.handle && value_equal(&claim.record.value, &token);
  if (holds) TRY(act(write));
  return answer(write, holds);
}

static TtlStatus give_up_claim(Write *write) {
  return void_claim(write, &write->key);
}

TtlStatus op_fill(Write *write) {
  return with_claim(write, op_set);
}

TtlStatus op_release(Write *write) {
  return with_claim(write, give_up_claim);
}
