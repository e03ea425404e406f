/*
 * Records as storage holds them: each in a frame with its bucket, its length and its extra weight,
 * so that they can be dealt and filtered without being decoded.
 *
 * Extra weight is what stands behind a record: a share of a large value, or what a removal
 * frees. Compaction goes by weight, so that it comes as soon for these as for ordinary records.
 */
#ifndef TTL_FRAME_H
#define TTL_FRAME_H

#include "store.h"

typedef struct {
  const uint8_t *start; /* of the whole frame */
  size_t size;
  int64_t weight;
  uint32_t bucket;
  const uint8_t *record;
  size_t record_size;
} Frame;

TtlStatus batch_add_record(TtlStore *store, Batch *batch, const Record *record, uint32_t bucket,
                           int64_t freed);
/* Copies frames, after checking that they are whole. */
TtlStatus batch_add_frames(TtlStore *store, Batch *batch, const uint8_t *frames, size_t size);
void batch_free(TtlStore *store, Batch *batch);

TtlStatus frame_decode(TtlStore *store, const Frame *frame, Record *record);
/* What to return once frame_next() has given false. */
TtlStatus frames_ended(TtlStore *store, const Reader *reader);

static inline bool frame_next(Reader *reader, Frame *frame) {
  if (reader_done(reader)) return false;
  frame->start = get_bytes(reader, 2);
  frame->record_size = (size_t)get_varint(reader);
  int64_t extra = get_bounded(reader, INT32_MAX);
  frame->record = get_bytes(reader, frame->record_size);
  reader->failed |= !frame->record_size;
  if (reader->failed) return false;
  frame->bucket = frame->start[0] | (uint32_t)frame->start[1] << 8;
  frame->size = (size_t)(reader->at - frame->start);
  frame->weight = (int64_t)frame->size + extra;
  return true;
}

static inline TtlStatus batch_add_frame(TtlStore *store, Batch *batch, const Frame *frame) {
  TRY(buffer_reserve(&batch->frames, &store->host, frame->size));
  memcpy(batch->frames.data + batch->frames.size, frame->start, frame->size);
  batch->frames.size += frame->size;
  batch->weight += frame->weight;
  return TTL_OK;
}

static inline Reader batch_reader(const Batch *batch) {
  return reader_of(batch->frames.data, batch->frames.size);
}

#endif
