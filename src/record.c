#include "record.h"

static int64_t usual_last(const Record *record) {
  return record->ttl ? wrapping_add(record->since, record->ttl - 1) : NEVER;
}

static bool has_ending_fields(const Record *record) {
  return record->end.reason != OPEN && !record_is_removal(record);
}

void record_encode(const Record *record, Encoding *encoding) {
  bool own_deadline = record->last != usual_last(record);
  uint8_t *out = encoding->fields;
  *out++ = (uint8_t)(record->kind | record->end.reason << 3 | (record->amended ? FLAG_AMENDED : 0) |
                     (record->external ? FLAG_EXTERNAL : 0));
  *out++ =
      (uint8_t)(record->key.type | record->value.type << 3 |
                (own_deadline ? FLAG_OWN_DEADLINE : 0) | (record->renewed_seq ? FLAG_RENEWED : 0));
  out = put_varint(out, record->key.size);
  out = put_varint(out, record->value.size);
  out = put_signed(out, record->since);
  out = put_varint(out, (uint64_t)record->seq);
  out = put_varint(out, (uint64_t)record->ttl);
  if (own_deadline) out = put_signed(out, wrapping_sub(record->last, record->since));
  if (record->renewed_seq) {
    out = put_varint(out, (uint64_t)record->renewed_seq);
    out = put_signed(out, wrapping_sub(record->first_last, record->since));
  }
  if (has_ending_fields(record)) {
    out = put_signed(out, wrapping_sub(record->end.time, record->since));
    out = put_varint(out, (uint64_t)record->end.seq);
  }
  encoding->fields_size = (size_t)(out - encoding->fields);
  encoding->size =
      encoding->fields_size + record->key.size + (record->external ? 0 : record->value.size);
}

static uint8_t *put_value(uint8_t *out, const TtlValue *value) {
  if (is_number(value)) return put_fixed(out, (uint64_t)value->integer);
  if (value->size) memcpy(out, value->bytes, value->size);
  return out + value->size;
}

void record_write(const Record *record, const Encoding *encoding, uint8_t *out) {
  memcpy(out, encoding->fields, encoding->fields_size);
  out = put_value(out + encoding->fields_size, &record->key);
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

static bool is_well_formed(const Record *record) {
  if (!record_has_key(record)) return true;
  if (record->end.reason > RENEWED) return false;
  if (record->kind > KIND_CLAIM && record->end.reason == OPEN) return false;
  if (record->external && record->value.type != TTL_TEXT && record->value.type != TTL_BLOB) {
    return false;
  }
  return record->key.type != TTL_NULL && record->since <= record->last;
}

/* Inlined, so that a caller that ignores the verdict does not pay for it. */
static inline __attribute__((always_inline)) bool decode_fields(const uint8_t *bytes, size_t size,
                                                                Record *record) {
  Reader reader = {bytes + 2, bytes + size, false};
  record->kind = (Kind)(bytes[0] & 7);
  record->end = (Ending){.reason = (Reason)(bytes[0] >> 3 & 7)};
  record->amended = record_is_amended(bytes);
  record->external = bytes[0] & FLAG_EXTERNAL;
  record->key.type = (TtlType)(bytes[1] & 7);
  record->value.type = (TtlType)(bytes[1] >> 3 & 7);
  record->key.size = (size_t)get_bounded(&reader, TTL_MAX_KEY_BYTES);
  record->value.size = (size_t)get_bounded(&reader, TTL_MAX_VALUE_BYTES);
  record->since = get_signed(&reader);
  record->seq = get_bounded(&reader, MAX_SEQ);
  record->ttl = get_bounded(&reader, INT64_MAX);
  record->last = bytes[1] & FLAG_OWN_DEADLINE ? wrapping_add(record->since, get_signed(&reader))
                                              : usual_last(record);
  record->renewed_seq = 0;
  record->first_last = record->last;
  if (bytes[1] & FLAG_RENEWED) {
    record->renewed_seq = get_bounded(&reader, MAX_SEQ);
    record->first_last = wrapping_add(record->since, get_signed(&reader));
  }
  if (has_ending_fields(record)) {
    record->end.time = wrapping_add(record->since, get_signed(&reader));
    record->end.seq = get_bounded(&reader, MAX_SEQ);
  }
  get_value(&reader, &record->key);
  record->value.bytes = NULL;
  if (!record->external) get_value(&reader, &record->value);
  return !reader.failed;
}

bool record_decode(const uint8_t *bytes, size_t size, Record *record) {
  return size >= 2 && decode_fields(bytes, size, record) && is_well_formed(record);
}

void record_read(const uint8_t *bytes, size_t size, Record *record) {
  (void)decode_fields(bytes, size, record);
}
