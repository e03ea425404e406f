/* Working out deadlines and the oldest time covered, and following a clock that steps back. */
#include "store/clock.h"

int64_t clock_horizon(const TtlStore *store) {
  const Catalog *catalog = &store->state.catalog;
  if (catalog->options.history == TTL_HISTORY_ALL) return catalog->floor;
  return max64(catalog->floor,
               saturating_add(store->state.header.clock, -catalog->options.history));
}

bool clock_remembers(const TtlStore *store, int64_t horizon, int64_t until) {
  return until > horizon || (horizon == INT64_MIN && store_options(store)->history);
}

int64_t ttl_present(const TtlStore *store, int64_t system_ms) {
  return store_options(store)->wall_clock ? system_ms : store->state.header.clock;
}

TtlStatus clock_last_instant(const TtlStore *store, int64_t now, int64_t duration,
                             int64_t *live_through) {
  int64_t deadline;
  if (__builtin_add_overflow(now, duration, &deadline)) return TTL_DEADLINE_OVERFLOW;
  if (store_options(store)->wall_clock && deadline > TTL_MAX_WALL_MS) return TTL_DEADLINE_OVERFLOW;
  *live_through = duration ? deadline - 1 : NEVER;
  return TTL_OK;
}

TtlStatus clock_deadline(const TtlStore *store, const TtlValue *key, int64_t now, int64_t ttl,
                         int64_t jitter, int64_t *live_through) {
  TRY(clock_last_instant(store, now, ttl, live_through));
  if (!jitter || !ttl) return TTL_OK;
  int64_t most =
      ttl / TTL_JITTER_WHOLE * jitter + ttl % TTL_JITTER_WHOLE * jitter / TTL_JITTER_WHOLE;
  *live_through -= (int64_t)(key_mix(key, now) % ((uint64_t)min64(most, ttl - 1) + 1));
  return TTL_OK;
}

void clock_step_back(TtlStore *store, int64_t now) {
  Catalog *catalog = &store->state.catalog;
  Header *header = &store->state.header;
  /* What was pruned stays gone, so the horizon goes back only as far as it must. */
  int64_t floor = min64(catalog->options.history > 0 ? clock_horizon(store) : catalog->floor, now);
  if (floor != catalog->floor || catalog->last_restore > now) store_note_catalog_change(store);
  catalog->floor = floor;
  catalog->last_restore = min64(catalog->last_restore, now);
  header->high_water = max64(header->high_water, header->clock);
  header->unmarked = min64(header->unmarked, now);
  header->clock = now;
}
