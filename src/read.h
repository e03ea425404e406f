/* Looking up one key, at any of the store's times. */
#ifndef TTL_READ_H
#define TTL_READ_H

#include "store.h"

/* The version that is live at `time`; its handle is 0 if there is none. */
TtlStatus find_live(TtlStore *store, const Key *key, int64_t time, Entry *entry);
/* The same for a caller's look-up, which is a hit or a miss, and a use. */
TtlStatus look_up(TtlStore *store, const Key *key, int64_t time, Entry *entry);

#endif
