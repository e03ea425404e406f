#include "upgrade/frame.h"

enum { OLD_AMENDED = 0x40, OLD_EXTERNAL = 0x80 };     /* in a record's first byte */
enum { OLD_OWN_DEADLINE = 0x40, OLD_RENEWED = 0x80 }; /* in its second */

bool old_frame_next(Reader *reader, OldFrame *frame) {
  if (reader_done(reader)) return false;
  const uint8_t *start = get_bytes(reader, 2);
  uint64_t size = get_varint(reader);
  get_varint(reader); /* its weight in compaction */
  const uint8_t *record = get_bytes(reader, size);
  reader->failed |= size < 2;
  if (reader->failed) return false;
  *frame = (OldFrame){.whole = slice_between(start, reader->at),
                      .record = slice_between(record, reader->at),
                      .bucket = start[0] | (uint32_t)start[1] << 8,
                      .kind = (OldKind)(record[0] & 7),
                      .amended = record[0] & OLD_AMENDED};
  return true;
}

/* Its type and size are already known. */
static void old_value_get(Reader *reader, TtlValue *value) {
  bool may_have_any_size = value->type == TTL_TEXT || value->type == TTL_BLOB;
  size_t only_size = is_number(value) ? sizeof value->integer : 0;
  reader->failed |= value->type > TTL_BLOB || (!may_have_any_size && value->size != only_size);
  if (is_number(value)) {
    value->integer = (int64_t)get_fixed(reader);
  } else {
    value->bytes = get_bytes(reader, value->size);
  }
}

static bool old_is_well_formed(const OldFrame *frame, const Record *record) {
  if (frame->kind >= OLD_DUE) return true;
  if (record->end.reason > RENEWED || record->since > record->live_through) return false;
  if (frame->kind > OLD_CLAIM && record_is_current(record)) return false;
  if (record->external && (frame->kind != OLD_VALUE || record->value.type < TTL_TEXT ||
                           record->value.type > TTL_BLOB)) {
    return false;
  }
  const TtlValue *key = &record->key;
  if (key->type == TTL_REAL)
    return !__builtin_isnan(key->real) && value_normalize(key).type == TTL_REAL;
  return key->type != TTL_NULL;
}

bool old_frame_decode(const OldFrame *frame, Record *record) {
  static const Kind kinds[OLD_CARRY + 1] = {[OLD_CLAIM] = KIND_CLAIM,
                                            [OLD_RELEASE] = KIND_CLAIM,
                                            [OLD_DELETE_MARK] = KIND_DELETE_MARK,
                                            [OLD_RENEW_MARK] = KIND_RENEW_MARK};
  const uint8_t *flags = frame->record.bytes;
  Reader reader = reader_of(flags + 2, frame->record.size - 2);
  *record = (Record){.kind = kinds[frame->kind],
                     .external = flags[0] & OLD_EXTERNAL,
                     .key.type = (TtlType)(flags[1] & 7),
                     .value.type = (TtlType)(flags[1] >> 3 & 7),
                     .end.reason = (Reason)(flags[0] >> 3 & 7)};
  record->key.size = (size_t)get_bounded(&reader, TTL_MAX_KEY_BYTES);
  record->value.size = (size_t)get_bounded(&reader, TTL_MAX_VALUE_BYTES);
  int64_t since = record->since = get_signed(&reader);
  record->seq = get_bounded(&reader, MAX_SEQ);
  record->ttl = get_bounded(&reader, INT64_MAX);
  record->live_through = record->ttl ? wrapping_add(since, record->ttl - 1) : NEVER;
  if (flags[1] & OLD_OWN_DEADLINE) record->live_through = wrapping_add(since, get_signed(&reader));
  record->first_live_through = record->live_through;
  if (flags[1] & OLD_RENEWED) {
    record->renewed_seq = get_bounded(&reader, MAX_SEQ);
    record->first_live_through = wrapping_add(since, get_signed(&reader));
  }
  if (!record_is_current(record) && !old_frame_is_removal(frame)) {
    record->end.time = wrapping_add(since, get_signed(&reader));
    record->end.seq = get_bounded(&reader, MAX_SEQ);
  }
  old_value_get(&reader, &record->key);
  if (!record->external) old_value_get(&reader, &record->value);
  return !reader.failed && old_is_well_formed(frame, record);
}
