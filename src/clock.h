/* The rules of time: deadlines, what history covers, and a wall clock that never runs backwards. */
#ifndef TTL_CLOCK_H
#define TTL_CLOCK_H

#include "store.h"

/* The oldest time that a read may name. */
int64_t clock_horizon(const TtlStore *store);
/* Whether history still shows a version that ended at `until`. */
bool clock_remembers(const TtlStore *store, int64_t until);

/* Turns the time that a caller's read names into the store's, or refuses it. */
TtlStatus clock_read_time(TtlStore *store, int64_t time, int64_t *own);
/* The store's time for a write. If the system's clock has stepped back, this changes the offset. */
int64_t clock_write_time(TtlStore *store, const TtlRequest *request);

/* The last live instant of something that lasts `duration` from `now`; NEVER for 0. */
TtlStatus clock_last_instant(const TtlStore *store, int64_t now, int64_t duration, int64_t *last);
/* The same for a key's ttl, which `jitter` may shorten. */
TtlStatus clock_deadline(const TtlStore *store, const TtlValue *key, int64_t now, int64_t ttl,
                         int64_t jitter, int64_t *last);

/* Returns `status`, with both of the store's times in the fault. */
TtlStatus clock_refuse(TtlStore *store, TtlStatus status, int64_t time, int64_t bound);

static inline int64_t time_in(const TtlStore *store, int64_t time) {
  return saturating_add(time, store->state.catalog.clock_offset);
}

static inline int64_t time_out(const TtlStore *store, int64_t own) {
  return saturating_add(own, -store->state.catalog.clock_offset);
}

#endif
