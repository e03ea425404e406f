/*
 * Runs: recent tails, each kept as a label and 16 slices, one for each child of the root.
 *
 * A slice serves its child as a chunk. Sixteen small rows side by side cost the host a third of the
 * pages that they would in sixteen places. And a connection that was idle while tails were dealt
 * catches up from the runs, so log rows can be erased at once, before most have reached the disk.
 */
#ifndef TTL_RUN_H
#define TTL_RUN_H

#include "node.h"

/* Stores the tail as the next run, and erases old ones. */
TtlStatus run_add(TtlStore *store, Root *root);
/* In place of run_add(), once no node has slices. */
TtlStatus runs_erase(TtlStore *store, Root *root);

typedef TtlStatus FramesVisitor(void *state, Reader frames);

/* Visits what was dealt after the frames of the store's tail, each key's in order. TTL_CORRUPT may
 * only mean that the runs do not go on from there. */
TtlStatus runs_follow(TtlStore *store, const Root *root, FramesVisitor *visit, void *state);

#endif
