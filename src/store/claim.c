/* Granting, testing and ending claims on keys. */
#include "store/claim.h"

#include "store/reclaim.h"
#include "store/versions.h"

/* The largest integer that JavaScript holds exactly. */
#define MAX_TOKEN ((INT64_C(1) << 53) - 1)

/* It may have expired. */
static TtlStatus find_claim(TtlStore *store, const TtlValue *key, Found *claim) {
  claim->exists = false;
  if (!store->state.header.counts.claims) return TTL_OK;
  return store->table->methods->find(store->table, key, KIND_CLAIM, true, claim);
}

TtlStatus claim_void(TtlStore *store, const TtlValue *key) {
  Found claim;
  TRY(find_claim(store, key, &claim));
  return claim.exists ? table_replace(store->table, &claim, NULL, false) : TTL_OK;
}

TtlStatus claim_is_free(TtlStore *store, const TtlValue *key, int64_t now, int64_t window,
                        bool *is_free) {
  Found claim, live;
  View present = view_of_present(now);
  TRY(find_claim(store, key, &claim));
  TRY(view_find(store, &present, key, true, &live));
  *is_free = !(claim.exists && now <= claim.record.live_through) &&
             (!live.exists || live.record.live_through < saturating_add(now, window));
  return TTL_OK;
}

TtlStatus claim_is_held(const Write *write, bool *is_held) {
  Found claim;
  TtlValue token = integer_value(write->request->token);
  TRY(find_claim(write->store, &write->key, &claim));
  *is_held = claim.exists && write->now <= claim.record.live_through &&
             value_equal(&claim.record.value, &token);
  return TTL_OK;
}

TtlStatus op_claim(Write *write) {
  TtlStore *store = write->store;
  Record claim = {.key = write->key, .ttl = write->request->claim.lease};
  bool is_free;
  TRY(clock_last_instant(store, write->now, claim.ttl, &claim.live_through));
  TRY(claim_is_free(store, &write->key, write->now, write->request->claim.window, &is_free));
  write->declined = !is_free;
  if (!is_free) return TTL_OK;

  uint64_t random;
  store->host.randomize(&random, sizeof random);
  claim.value = write->result->value = integer_value((int64_t)(random % MAX_TOKEN) + 1);
  claim = write_record(write, KIND_CLAIM, &claim);
  TRY(reclaim_check_fit(store, 0, record_bytes(&claim)));
  Found expired;
  TRY(find_claim(store, &write->key, &expired));
  return version_start(store, &expired, &claim);
}

TtlStatus op_release(Write *write) {
  bool is_held;
  TRY(claim_is_held(write, &is_held));
  if (is_held) TRY(claim_void(write->store, &write->key));
  return write_answer(write, is_held);
}
