/* Snapshots of a store, to which a failed call or the host's rollback returns it. */
#ifndef TTL_TRANSACTION_H
#define TTL_TRANSACTION_H

#include "store.h"

/* Call before each write; `snapshot` is for that write's own failure. */
void transaction_begin_write(TtlStore *store, Snapshot *snapshot);
void transaction_restore(TtlStore *store, const Snapshot *snapshot);
bool transaction_has_written(const TtlStore *store);

#endif
