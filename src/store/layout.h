/*
 * How a durable store's records are laid out in one ordered map. doc/format.md has the bytes.
 *
 * A key of the map starts with its section. A record has its home in one section, under its own
 * key. It also has an entry in each index that lists it, whose value is the key of its home.
 */
#ifndef TTL_LAYOUT_H
#define TTL_LAYOUT_H

#include "base/order.h"

/* A count is a rank in the whole map, which relies on the deadlines and the endings being the first
 * two sections, and the starts the last. */
typedef enum {
  SECTION_DEADLINES = 1,
  SECTION_ENDINGS,
  SECTION_OTHER_ENDINGS, /* of marks, and of copies for backups */
  SECTION_PAST_DEADLINES,
  SECTION_CURRENT, /* this and the next three are homes */
  SECTION_PAST,
  SECTION_RENEWS,
  SECTION_CLAIMS,
  SECTION_CLAIM_DEADLINES,
  SECTION_TAGS,
  SECTION_NUMERALS,
  SECTION_USES,
  SECTION_LARGE_VALUES, /* only during a repair */
  SECTION_STARTS
} Section;

static inline bool section_is_home(unsigned section) {
  return section >= SECTION_CURRENT && section <= SECTION_CLAIMS;
}

Section layout_home(const Record *record);
/* A bit for each index that lists the record. */
unsigned layout_indexes(const Record *record);
/* The record's place in one of its sections. */
Place layout_place(Section section, const Record *record);

/* At least as much as layout_put() writes, and a byte more. */
static inline size_t layout_room(const TtlValue *key, const TtlValue *tag) {
  return 32 + key_room(key) + key_room(tag);
}

/* Writes a key of the map. */
uint8_t *layout_put(uint8_t *out, Section section, const Place *place);
/* The record's key in one of its sections. It is valid until `room` is used again. */
TtlStatus layout_key(Buffer *room, const TtlHost *host, Section section, const Record *record,
                     Slice *key);
/* Reads the time and seq from a key in a section that goes by them. */
Place layout_get_time(Slice key);
/* A home's section and the record's key. */
size_t layout_stem_length(Slice key);

/* False unless this is a sound record in its home. It borrows from `value`, and from `key_room`,
 * which must be as large as `key`. */
bool layout_decode(Slice key, Slice value, uint8_t *key_room, Record *record);

#endif
