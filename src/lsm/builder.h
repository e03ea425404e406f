/*
 * Adding sorted entries to the end of a run.
 *
 * A block enters its parent when it is opened, so the run is whole whenever the open blocks are
 * written. Any connection can therefore go on with a run that another has started.
 */
#ifndef TTL_BUILDER_H
#define TTL_BUILDER_H

#include "lsm/run.h"

typedef struct {
  Buffer entries;
  int64_t count; /* 0 if no block is open */
} OpenBlock;

typedef struct {
  Storage *storage;
  Run *run;
  OpenBlock open[MAX_HEIGHT + 1];
  Buffer stems;    /* the hashes for the open block of level 1 */
  Buffer last_key; /* of the last block of entries written */
  Slot last;       /* the last entry of the open one */
  Buffer row;
} Builder;

/* builder_free() must follow, even if this fails. */
TtlStatus builder_start(Builder *builder, Storage *storage, Run *run);
TtlStatus builder_add(Builder *builder, const Entry *entry);
/* Writes the open blocks. */
TtlStatus builder_finish(Builder *builder);
void builder_free(Builder *builder);

#endif
