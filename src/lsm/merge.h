/*
 * Flushing the write buffer as a run, and merging runs so that they stay few.
 *
 * Runs of about one size form a tier, and a full tier is merged into one run of the next. Each
 * flush takes every unfinished merge a step further, so that no write waits for a large one.
 */
#ifndef TTL_MERGE_H
#define TTL_MERGE_H

#include "lsm/manifest.h"
#include "lsm/write_buffer.h"

/* Each changes the manifest, which the caller writes. */

/* Leaves the buffer's entries in it. */
TtlStatus merge_flush(Manifest *manifest, Storage *storage, WriteBuffer *buffer);
/* Leaves at most one run, which holds nothing that has been replaced or deleted. */
TtlStatus merge_everything(Manifest *manifest, Storage *storage);

#endif
