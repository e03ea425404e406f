/* Encoding a record as bytes, and decoding bytes that may be damaged. */
#include "base/record.h"

/* The first byte is kind | reason << 2 | flags, and the second key type | value type << 3 | flags.
 */
enum { FLAG_EXTERNAL = 0x20, FLAG_START_LISTED = 0x40, FLAG_USED = 0x80 };
enum { FLAG_OWN_DEADLINE = 0x40, FLAG_EXTRAS = 0x80 };
/* With FLAG_EXTRAS a third byte follows, which is the tag's type | flags. */
enum { FLAG_RENEWED = 0x08, FLAG_VALUE_SEQ = 0x10 };

static int64_t usual_live_through(const Record *record) {
  return record->ttl ? wrapping_add(record->since, record->ttl - 1) : NEVER;
}

static uint8_t *put_extras(uint8_t *out, const Record *record) {
  *out++ = (uint8_t)(record->tag.type | (record->renewed_seq ? FLAG_RENEWED : 0) |
                     (record->value_seq ? FLAG_VALUE_SEQ : 0));
  if (record->tag.type) out = put_varint(out, record->tag.size);
  if (record->value_seq) out = put_varint(out, (uint64_t)record->value_seq);
  if (!record->renewed_seq) return out;
  out = put_varint(out, (uint64_t)record->renewed_seq);
  return put_signed(out, wrapping_sub(record->first_live_through, record->since));
}

void record_encode(const Record *record, bool with_key, Encoding *encoding) {
  bool own_deadline = record->live_through != usual_live_through(record);
  bool has_extras = record->tag.type || record->renewed_seq || record->value_seq;
  uint8_t *out = encoding->fields;
  *out++ =
      (uint8_t)((int)(record->kind | record->end.reason << 2) | record->external * FLAG_EXTERNAL |
                record->start_listed * FLAG_START_LISTED | (record->used_seq ? FLAG_USED : 0));
  *out++ = (uint8_t)((int)((with_key ? record->key.type : TTL_NULL) | record->value.type << 3) |
                     own_deadline * FLAG_OWN_DEADLINE | has_extras * FLAG_EXTRAS);
  if (with_key) out = put_varint(out, record->key.size);
  out = put_varint(out, record->value.size);
  out = put_signed(out, record->since);
  out = put_varint(out, (uint64_t)record->seq);
  out = put_varint(out, (uint64_t)record->ttl);
  if (own_deadline) out = put_signed(out, wrapping_sub(record->live_through, record->since));
  if (record->used_seq) out = put_signed(out, record->used_seq - record->seq);
  if (has_extras) out = put_extras(out, record);
  if (!record_is_current(record)) {
    out = put_signed(out, wrapping_sub(record->end.time, record->since));
    out = put_varint(out, (uint64_t)record->end.seq);
  }
  encoding->with_key = with_key;
  encoding->fields_size = (size_t)(out - encoding->fields);
  encoding->size = encoding->fields_size + (with_key ? record->key.size : 0) + record->tag.size +
                   (record->external ? 0 : record->value.size);
}

static uint8_t *put_value(uint8_t *out, const TtlValue *value) {
  return is_number(value) ? put_fixed(out, (uint64_t)value->integer)
                          : put_slice(out, (Slice){value->bytes, value->size});
}

void record_write(const Record *record, const Encoding *encoding, uint8_t *out) {
  out = put_slice(out, (Slice){encoding->fields, encoding->fields_size});
  if (encoding->with_key) out = put_value(out, &record->key);
  if (record->tag.type) out = put_value(out, &record->tag);
  if (!record->external) put_value(out, &record->value);
}

/* Its type and size are already known. */
static inline void get_value(Reader *reader, TtlValue *value) {
  if (is_number(value)) {
    value->integer = (int64_t)get_fixed(reader);
    reader->failed |= value->size != sizeof value->integer;
  } else {
    value->bytes = get_bytes(reader, value->size);
    reader->failed |= value->type > TTL_BLOB || (value->type == TTL_NULL && value->size);
  }
}

static void get_extras(Reader *reader, Record *record) {
  int64_t extras = get_bounded(reader, FLAG_VALUE_SEQ | FLAG_RENEWED | 7);
  record->tag.type = (TtlType)(extras & 7);
  if (record->tag.type) record->tag.size = (size_t)get_bounded(reader, TTL_MAX_KEY_BYTES);
  if (extras & FLAG_VALUE_SEQ) record->value_seq = get_bounded(reader, MAX_SEQ);
  if (!(extras & FLAG_RENEWED)) return;
  record->renewed_seq = get_bounded(reader, MAX_SEQ);
  record->first_live_through = wrapping_add(record->since, get_signed(reader));
}

/* Inlined, so that a caller that ignores the verdict does not pay for it. */
static inline __attribute__((always_inline)) bool decode_fields(Slice slice, Record *record) {
  const uint8_t *bytes = slice.bytes;
  Reader reader = {bytes + 2, bytes + slice.size, false};
  record->kind = (Kind)(bytes[0] & 3);
  record->end = (Ending){.reason = (Reason)(bytes[0] >> 2 & 7)};
  record->external = bytes[0] & FLAG_EXTERNAL;
  record->start_listed = bytes[0] & FLAG_START_LISTED;
  record->key.type = (TtlType)(bytes[1] & 7);
  record->value.type = (TtlType)(bytes[1] >> 3 & 7);
  record->key.size = record->key.type ? (size_t)get_bounded(&reader, TTL_MAX_KEY_BYTES) : 0;
  record->value.size = (size_t)get_bounded(&reader, TTL_MAX_VALUE_BYTES);
  record->since = get_signed(&reader);
  record->seq = get_bounded(&reader, MAX_SEQ);
  record->ttl = get_bounded(&reader, INT64_MAX);
  record->live_through = record->first_live_through =
      bytes[1] & FLAG_OWN_DEADLINE ? wrapping_add(record->since, get_signed(&reader))
                                   : usual_live_through(record);
  record->used_seq = bytes[0] & FLAG_USED ? wrapping_add(record->seq, get_signed(&reader)) : 0;
  record->renewed_seq = record->value_seq = 0;
  record->tag = (TtlValue){0};
  if (bytes[1] & FLAG_EXTRAS) get_extras(&reader, record);
  if (!record_is_current(record)) {
    record->end.time = wrapping_add(record->since, get_signed(&reader));
    record->end.seq = get_bounded(&reader, MAX_SEQ);
  }
  get_value(&reader, &record->key);
  if (record->tag.type) get_value(&reader, &record->tag);
  record->value.bytes = NULL;
  if (!record->external) get_value(&reader, &record->value);
  return !reader.failed;
}

static bool is_well_formed(const Record *record) {
  if (record->end.reason > RENEWED || (uint64_t)record->used_seq > MAX_SEQ) return false;
  if (record->kind != KIND_VALUE && record_is_current(record) != (record->kind == KIND_CLAIM))
    return false;
  if (record->external && record->value.type != TTL_TEXT && record->value.type != TTL_BLOB)
    return false;
  return record->since <= record->live_through && record->value_seq <= record->seq;
}

bool record_decode(Slice bytes, Record *record) {
  return bytes.size >= 2 && decode_fields(bytes, record) && is_well_formed(record);
}

void record_read(Slice bytes, Record *record) {
  (void)decode_fields(bytes, record);
}
