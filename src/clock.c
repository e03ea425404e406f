#include "clock.h"

/* Time stands still through a smaller step back, and a read this little behind is at the clock. */
#define WALL_TOLERANCE_MS 1000

int64_t clock_horizon(const TtlStore *store) {
  const Catalog *catalog = &store->state.catalog;
  if (catalog->options.history == TTL_HISTORY_ALL) return catalog->floor;
  return later(catalog->floor,
               saturating_add(store->state.ledger.clock, -catalog->options.history));
}

bool clock_remembers(const TtlStore *store, int64_t until) {
  int64_t horizon = clock_horizon(store);
  return until > horizon || (horizon == INT64_MIN && ttl_options(store)->history);
}

int64_t ttl_present(const TtlStore *store, int64_t system_ms) {
  int64_t clock = time_out(store, store->state.ledger.clock);
  return ttl_options(store)->wall_clock ? later(clock, system_ms) : clock;
}

TtlStatus clock_refuse(TtlStore *store, TtlStatus status, int64_t time, int64_t bound) {
  store->fault.time = time_out(store, time);
  store->fault.bound = time_out(store, bound);
  return status;
}

TtlStatus clock_read_time(TtlStore *store, int64_t time, int64_t *own) {
  int64_t clock = store->state.ledger.clock;
  *own = time_in(store, time);
  if (*own >= clock || *own >= clock_horizon(store)) return TTL_OK;
  if (!ttl_options(store)->wall_clock || *own <= saturating_add(clock, -WALL_TOLERANCE_MS)) {
    return clock_refuse(store, TTL_UNCOVERED, *own, clock_horizon(store));
  }
  *own = clock;
  return TTL_OK;
}

int64_t clock_write_time(TtlStore *store, const TtlRequest *request) {
  int64_t now = time_in(store, request->now), clock = store->state.ledger.clock;
  if (!ttl_options(store)->wall_clock || now >= clock) return now;
  if (!request->test_clock && now < saturating_add(clock, -WALL_TOLERANCE_MS)) {
    store->state.catalog.clock_offset = saturating_add(clock, -request->now);
    store->tail.catalog_changed = true;
  }
  return clock;
}

TtlStatus clock_last_instant(const TtlStore *store, int64_t now, int64_t duration, int64_t *last) {
  int64_t deadline;
  if (__builtin_add_overflow(now, duration, &deadline)) return TTL_DEADLINE_OVERFLOW;
  if (ttl_options(store)->wall_clock && time_out(store, deadline) > TTL_MAX_WALL_MS) {
    return TTL_DEADLINE_OVERFLOW;
  }
  *last = duration ? deadline - 1 : NEVER;
  return TTL_OK;
}

TtlStatus clock_deadline(const TtlStore *store, const TtlValue *key, int64_t now, int64_t ttl,
                         int64_t jitter, int64_t *last) {
  TRY(clock_last_instant(store, now, ttl, last));
  if (!jitter || !ttl) return TTL_OK;
  int64_t most =
      ttl / TTL_JITTER_WHOLE * jitter + ttl % TTL_JITTER_WHOLE * jitter / TTL_JITTER_WHOLE;
  *last -= (int64_t)(key_mix(key, now) % ((uint64_t)earlier(most, ttl - 1) + 1));
  return TTL_OK;
}
