/* What a record does to the cache, whichever connection wrote it. */
#ifndef TTL_APPLY_H
#define TTL_APPLY_H

#include "store.h"

/* Does nothing where the key is not loaded. What another connection's record closes is kept without
 * asking retention, as our catalog may be behind. A failure may leave part of it done. */
TtlStatus apply_record(TtlStore *store, const Record *record, uint64_t hash, bool is_foreign);

#endif
