/*
 * Which closed records are still needed. Memory and storage each prune by this rule in their own
 * time, which no read can tell, since what fails it is out of every read's reach.
 */
#ifndef TTL_RETENTION_H
#define TTL_RETENTION_H

#include "store.h"

bool retention_keeps(const TtlStore *store, const Record *closed);
/* History has no more need of a record whose closed_due() is before this. */
int64_t retention_limit(const TtlStore *store);
/* Looks at up to `budget` records in the cache that may no longer be needed. */
TtlStatus retention_prune(TtlStore *store, int64_t budget);

#endif
