/* The rules of time: deadlines, and how far back history reaches. */
#ifndef TTL_CLOCK_H
#define TTL_CLOCK_H

#include "store/store.h"

/* Two readings of the wall clock that are closer than this may be meant as the same moment. */
#define WALL_TOLERANCE_MS 1000

/* The oldest time that a read may name. */
int64_t clock_horizon(const TtlStore *store);
/* Whether a history that reaches back to `horizon` shows a version that ended at `until`. */
bool clock_remembers(const TtlStore *store, int64_t horizon, int64_t until);

/* The last live instant of something that lasts `duration` from `now`; NEVER for 0. */
TtlStatus clock_last_instant(const TtlStore *store, int64_t now, int64_t duration,
                             int64_t *live_through);
/* The same for a key's ttl, which `jitter` may shorten. */
TtlStatus clock_deadline(const TtlStore *store, const TtlValue *key, int64_t now, int64_t ttl,
                         int64_t jitter, int64_t *live_through);

/* Follows a wall clock that now reads earlier than the latest write. */
void clock_step_back(TtlStore *store, int64_t now);

#endif
