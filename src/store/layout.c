/* Choosing the sections that list a record, and encoding its key in each. */
#include "store/layout.h"

#define TIMELESS_BYTE 0

Section layout_home(const Record *record) {
  if (record_is_current(record))
    return record->kind == KIND_CLAIM ? SECTION_CLAIMS : SECTION_CURRENT;
  return record->kind == KIND_RENEW_MARK ? SECTION_RENEWS : SECTION_PAST;
}

unsigned layout_indexes(const Record *record) {
  if (record->kind == KIND_CLAIM) return 1U << SECTION_CLAIM_DEADLINES;
  if (record->kind != KIND_VALUE) return 1U << SECTION_OTHER_ENDINGS;
  unsigned indexes = (unsigned)record->start_listed << SECTION_STARTS |
                     (unsigned)is_numeral(&record->key) << SECTION_NUMERALS;
  if (!record_is_current(record)) {
    return indexes | 1U << SECTION_PAST_DEADLINES |
           1U << (record_is_version(record) ? SECTION_ENDINGS : SECTION_OTHER_ENDINGS);
  }
  return indexes | 1U << SECTION_DEADLINES | (record->tag.type ? 1U << SECTION_TAGS : 0) |
         (record->used_seq ? 1U << SECTION_USES : 0);
}

Place layout_place(Section section, const Record *record) {
  switch (section) {
  case SECTION_DEADLINES:
  case SECTION_PAST_DEADLINES:
  case SECTION_CLAIM_DEADLINES: return place_of(CURRENT_BY_DEADLINE, record);
  case SECTION_ENDINGS: return place_of(PAST_BY_UNTIL, record);
  case SECTION_OTHER_ENDINGS:
    return (Place){.time = record_outdated_at(record), .seq = record->seq};
  case SECTION_TAGS: return place_of(CURRENT_BY_TAG, record);
  case SECTION_NUMERALS: return place_of(BY_NUMBER, record);
  case SECTION_USES: return (Place){.time = record->used_seq};
  case SECTION_LARGE_VALUES: return (Place){.seq = record_value_seq(record)};
  default: return place_of(PAST_BY_KEY, record);
  }
}

/* A byte for the sign and length, and then only the bytes that matter, so that it sorts. */
static uint8_t *put_ordered(uint8_t *out, int64_t number) {
  uint64_t magnitude = (uint64_t)(number < 0 ? ~number : number);
  int size = magnitude ? 8 - __builtin_clzll(magnitude) / 8 : 0;
  *out++ = (uint8_t)(number < 0 ? 0x7f - size : 0x80 + size);
  if (size) put_big_endian(out, (uint64_t)number << (64 - 8 * size));
  return out + size;
}

static int64_t get_ordered(Reader *reader) {
  const uint8_t *head = get_bytes(reader, 1);
  if (!head) return 0;
  bool negative = *head < 0x80;
  unsigned size = negative ? 0x7fU - *head : *head - 0x80U;
  const uint8_t *bytes = get_bytes(reader, size);
  uint64_t number = negative ? UINT64_MAX : 0;
  for (unsigned i = 0; bytes && i < size; i++) number = number << 8 | bytes[i];
  return (int64_t)number;
}

uint8_t *layout_put(uint8_t *out, Section section, const Place *place) {
  *out++ = (uint8_t)section;
  switch (section) {
  case SECTION_CURRENT:
  case SECTION_CLAIMS: return key_put(out, &place->key);
  case SECTION_TAGS: return key_put(key_put(out, &place->group), &place->key);
  case SECTION_NUMERALS:
    out = put_ordered(put_big_endian(out, real_order(number_as_real(&place->group))), place->seq);
    return key_put(out, &place->key);
  case SECTION_PAST:
  case SECTION_RENEWS: out = key_put(out, &place->key); break;
  default: break;
  }
  if (!place->timeless) return put_ordered(put_ordered(out, place->time), place->seq);
  *out++ = TIMELESS_BYTE;
  return put_ordered(out, place->seq);
}

TtlStatus layout_key(Buffer *room, const TtlHost *host, Section section, const Record *record,
                     Slice *key) {
  Place place = layout_place(section, record);
  TRY(buffer_reserve(room, host, layout_room(&record->key, &record->tag)));
  *key = slice_between(room->data, layout_put(room->data, section, &place));
  return TTL_OK;
}

Place layout_get_time(Slice key) {
  Reader reader = reader_of(key.bytes + 1, key.size - 1);
  Place place = {.time = get_ordered(&reader)};
  place.seq = get_ordered(&reader);
  return place;
}

size_t layout_stem_length(Slice key) {
  if (key.size < 2 || !section_is_home(key.bytes[0])) return 0;
  if (key.bytes[0] == SECTION_CURRENT || key.bytes[0] == SECTION_CLAIMS) return key.size;
  size_t length = key_length((Slice){key.bytes + 1, key.size - 1});
  return length ? 1 + length : 0;
}

bool layout_decode(Slice key, Slice value, uint8_t *key_room, Record *record) {
  if (!key.size || !record_decode(value, record)) return false;
  Reader reader = reader_of(key.bytes + 1, key.size - 1);
  record->key = key_get(&reader, key_room);
  if (!record_is_current(record))
    reader.failed |= get_ordered(&reader) != record->since || get_ordered(&reader) != record->seq;
  return !reader.failed && reader_done(&reader) && key.bytes[0] == layout_home(record) &&
         record->key.size <= TTL_MAX_KEY_BYTES;
}
