/*
 * Turning the frames of one leaf of format 1 into records of format 2.
 *
 * A frame seldom says how its version ended. The next frame for the key does, or a carry. So the
 * replay holds each key's current version until something ends it or the frames run out.
 */
#ifndef TTL_UPGRADE_REPLAY_H
#define TTL_UPGRADE_REPLAY_H

#include "store/upgrade.h"
#include "upgrade/front.h"

/* The caller sets the first three fields and zeroes the rest. */
typedef struct {
  TtlStore *store;
  const OldFront *front;
  RecordImporter *import;
  int64_t position;  /* of the frame in hand, among the leaf's */
  Buffer amendments; /* of large values only */
  Buffer versions, slots;
} OldReplay;

/* Each takes whole frames. A leaf's go through the first two, and then in the same order through
 * the last two: the archive in any number of pieces, and all the newer frames at once. */
TtlStatus old_replay_preview(OldReplay *replay, Slice frames);
void old_replay_start(OldReplay *replay);
TtlStatus old_replay_archive(OldReplay *replay, Slice frames);
TtlStatus old_replay_finish(OldReplay *replay, Slice frames);

void old_replay_free(OldReplay *replay);

#endif
