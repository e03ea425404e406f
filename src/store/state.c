/* Encoding and decoding the catalog and the header, and the rules that tie options together. */
#include "store/state.h"

/* Far beyond any real total, and far enough from overflow that damaged ones can be added to. */
#define MAX_COUNT (INT64_MAX / 8)
#define HEADER_FIELDS (sizeof(Header) / sizeof(int64_t))

enum { WALL_CLOCK = 1, APPLY_LATE = 2, DECLARED = 4, HISTORY_CHOSEN = 8 };

int64_t ttl_default_history(const TtlOptions *options) {
  /* A late write needs a past to go into. */
  bool is_cache = (options->wall_clock && !options->apply_late) || options_limit_size(options);
  return is_cache ? TTL_HISTORY_NONE : TTL_HISTORY_ALL;
}

TtlStatus ttl_validate_options(const TtlOptions *options) {
  return options->apply_late && options_limit_size(options) ? TTL_LATE_WITH_LIMIT : TTL_OK;
}

Catalog catalog_new(const TtlOptions *options) {
  return (Catalog){.options = *options, .floor = INT64_MIN, .last_restore = INT64_MIN};
}

uint8_t *catalog_put(uint8_t *out, const Catalog *catalog) {
  const TtlOptions *options = &catalog->options;
  out = put_varint(out, TTL_FORMAT);
  *out++ = (uint8_t)(options->wall_clock * WALL_CLOCK | options->apply_late * APPLY_LATE |
                     options->declared * DECLARED | options->history_chosen * HISTORY_CHOSEN);
  out = put_signed(out, options->history);
  out = put_varint(out, (uint64_t)options->max_keys);
  out = put_varint(out, (uint64_t)options->max_bytes);
  out = put_varint(out, (uint64_t)options->jitter);
  out = put_varint(out, (uint64_t)options->default_ttl);
  out = put_signed(out, catalog->floor);
  out = put_signed(out, catalog->last_restore);
  return put_varint(out, (uint64_t)catalog->backup_count);
}

Catalog catalog_get(Reader *reader) {
  Catalog catalog;
  TtlOptions *options = &catalog.options;
  int64_t flags = get_bounded(reader, 15);
  options->wall_clock = flags & WALL_CLOCK;
  options->apply_late = flags & APPLY_LATE;
  options->declared = flags & DECLARED;
  options->history_chosen = flags & HISTORY_CHOSEN;
  options->history = get_signed(reader);
  options->max_keys = get_bounded(reader, INT64_MAX);
  options->max_bytes = get_bounded(reader, INT64_MAX);
  options->jitter = get_bounded(reader, TTL_JITTER_WHOLE);
  options->default_ttl = get_bounded(reader, INT64_MAX);
  catalog.floor = get_signed(reader);
  catalog.last_restore = get_signed(reader);
  catalog.backup_count = get_bounded(reader, MAX_SEQ);
  reader->failed |= options->history < TTL_HISTORY_ALL || ttl_validate_options(options);
  return catalog;
}

/* A header is in every row of the log, so it is stored as a bit for each field that differs from
 * this one's, and then those fields. */
typedef union {
  Header header;
  int64_t fields[HEADER_FIELDS];
} HeaderFields;

static const HeaderFields first_header = {
    {.clock = INT64_MIN,
     .high_water = INT64_MIN,
     .unmarked = INT64_MIN,
     .low_water = {{NEVER, 0}, {NEVER, 0}, {NEVER, 0}, {NEVER, 0}, {NEVER, 0}}}};

Header header_new(void) {
  return first_header.header;
}

uint8_t *header_put(uint8_t *out, const Header *header) {
  HeaderFields all = {*header};
  uint64_t differing = 0;
  for (size_t i = 0; i < HEADER_FIELDS; i++)
    differing |= (uint64_t)(all.fields[i] != first_header.fields[i]) << i;
  out = put_varint(out, differing);
  for (; differing; differing &= differing - 1)
    out = put_signed(out, all.fields[__builtin_ctzll(differing)]);
  return out;
}

Header header_get(Reader *reader) {
  HeaderFields all = first_header;
  uint64_t differing = (uint64_t)get_bounded(reader, (INT64_C(1) << HEADER_FIELDS) - 1);
  for (; differing; differing &= differing - 1)
    all.fields[__builtin_ctzll(differing)] = get_signed(reader);
  const Header *header = &all.header;
  const Counts *counts = &header->counts;
  uint64_t totals = (uint64_t)(counts->keys | counts->permanent_keys | counts->bytes |
                               counts->claims | counts->superseded | counts->renew_marks);
  reader->failed |= totals > MAX_COUNT || (uint64_t)header->seq > MAX_SEQ / 2;
  return all.header;
}
