/* Reduces a stretch of the log to the versions that it leaves, as applying it would. */
#ifndef TTL_FOLD_H
#define TTL_FOLD_H

#include "frame.h"

/* The record borrows from the batch. Only a head that its frame states as it is comes with one. */
typedef TtlStatus VersionVisitor(void *state, const Record *record, const Frame *frame,
                                 uint64_t hash);

/* Visits each version and mark once, in its final form. Claims that have ended are left out. */
TtlStatus fold_batch(TtlStore *store, const Batch *batch, VersionVisitor *visit, void *state);

#endif
