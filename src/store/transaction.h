/* Checkpoints of a store, to which a failed call or the host's rollback returns it. */
#ifndef TTL_TRANSACTION_H
#define TTL_TRANSACTION_H

#include "store/store.h"

/* A change that may fail. Setting `*is_void` has it undone although it did not. */
typedef TtlStatus Attempt(void *state, const State *before, bool *is_void);

/* Undoes the attempt if it fails. If it has written rows by then, the store is broken until the
 * host rolls them back. */
TtlStatus transaction_attempt(TtlStore *store, Attempt *attempt, void *state);

/* Whether the host holds the write lock for this store. */
static inline bool transaction_is_open(const TtlStore *store) {
  return store->savepoints.size;
}

#endif
