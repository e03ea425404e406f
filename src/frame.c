#include "frame.h"

/* Most large values are freed as they are replaced, so only a part of one counts as likely garbage.
 */
#define LARGE_VALUE_DISCOUNT 16

TtlStatus batch_add_record(TtlStore *store, Batch *batch, const Record *record, uint32_t bucket,
                           int64_t freed) {
  Encoding encoding;
  record_encode(record, &encoding);
  TRY(buffer_reserve(&batch->frames, &store->host, 2 + 2 * MAX_VARINT_BYTES + encoding.size));
  int64_t extra = record->external ? (int64_t)record->value.size / LARGE_VALUE_DISCOUNT : freed;
  uint8_t *start = batch->frames.data + batch->frames.size, *out = start;
  *out++ = (uint8_t)bucket;
  *out++ = (uint8_t)(bucket >> 8);
  out = put_varint(put_varint(out, encoding.size), (uint64_t)extra);
  record_write(record, &encoding, out);
  size_t size = (size_t)(out - start) + encoding.size;
  batch->frames.size += size;
  batch->weight += (int64_t)size + extra;
  return TTL_OK;
}

TtlStatus batch_add_frames(TtlStore *store, Batch *batch, const uint8_t *frames, size_t size) {
  Reader reader = reader_of(frames, size);
  for (Frame frame; frame_next(&reader, &frame);) batch->weight += frame.weight;
  TRY(frames_ended(store, &reader));
  return buffer_append(&batch->frames, &store->host, frames, size);
}

void batch_free(TtlStore *store, Batch *batch) {
  buffer_free(&batch->frames, &store->host);
  batch->weight = 0;
}

TtlStatus frame_decode(TtlStore *store, const Frame *frame, Record *record) {
  if (record_decode(frame->record, frame->record_size, record)) return TTL_OK;
  return store_damaged(store, "a record is malformed");
}

TtlStatus frames_ended(TtlStore *store, const Reader *reader) {
  return reader->failed ? store_damaged(store, "a record is cut short") : TTL_OK;
}
