/* The records of format 1, and the frames that hold them. doc/format1.md has their bytes. */
#ifndef TTL_UPGRADE_FRAME_H
#define TTL_UPGRADE_FRAME_H

#include "base/record.h"

typedef enum {
  OLD_VALUE,
  OLD_CLAIM,
  OLD_REMOVAL, /* ends the key's current version at `since`, for `end.reason` */
  OLD_RELEASE, /* the same for its claim */
  OLD_DELETE_MARK,
  OLD_RENEW_MARK,
  OLD_DUE,  /* a hint for expiry, which format 2 does without */
  OLD_CARRY /* a restore of the keys that had not changed */
} OldKind;

/* It borrows its bytes. */
typedef struct {
  Slice whole, record;
  uint32_t bucket;
  OldKind kind;
  bool amended; /* it may restate a version that had already ended */
} OldFrame;

/* False at the end, and at a frame that is cut short, which sets the reader's `failed`. */
bool old_frame_next(Reader *reader, OldFrame *frame);
/* False if the record is malformed. A removal or release gets the kind of the record it ends. */
bool old_frame_decode(const OldFrame *frame, Record *record);

static inline bool old_frame_is_removal(const OldFrame *frame) {
  return frame->kind == OLD_REMOVAL || frame->kind == OLD_RELEASE;
}

#endif
