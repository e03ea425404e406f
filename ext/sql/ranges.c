#include "sql/ranges.h"

#include "host/error.h"
#include "host/handle.h"
#include "sql/convert.h"

#include <math.h>

#define MODEST_INTEGER INT64_C(100000000000) /* Below this, no numeral can equal two integers. */

/* GLOB matches any key by its text. These are in the order of keys. */
enum { RANGE_OF_NUMBERS, RANGE_OF_TEXT, RANGE_OF_BLOBS, RANGES_OF_PATTERN };

void ranges_clear(KeyRanges *ranges) {
  if (!ranges->in_use) return;
  for (size_t i = 0; ranges->keys && i < ranges->count; i++) sqlite3_value_free(ranges->keys[i]);
  sqlite3_free(ranges->keys);
  sqlite3_free(ranges->prefix);
  *ranges = (KeyRanges){0};
}

static int ranges_add_key(KeyRanges *ranges, sqlite3_value *key) {
  size_t count = ranges->count;
  if (!(count & (count - 1))) { /* The array is full at each power of two. */
    sqlite3_value **keys =
        sqlite3_realloc64(ranges->keys, (2 * count + 1) * sizeof(sqlite3_value *));
    if (!keys) return SQLITE_NOMEM;
    ranges->keys = keys;
  }
  ranges->keys[count] = sqlite3_value_dup(key);
  return ranges->keys[ranges->count++] ? SQLITE_OK : SQLITE_NOMEM;
}

/* A number lets through the numerals that may equal it. Those of two keys in a list never overlap
 * if both are modest integers, or if neither is a number. */
typedef struct {
  bool has_number, has_awkward;
} ListTraits;

static int ranges_note_traits(Connection *connection, sqlite3_value *sql, ListTraits *traits) {
  TtlValue key;
  TRY(convert_read_value(connection, sql, &key));
  bool is_modest =
      key.type == TTL_INTEGER && key.integer > -MODEST_INTEGER && key.integer < MODEST_INTEGER;
  traits->has_number |= key.type == TTL_INTEGER || key.type == TTL_REAL;
  traits->has_awkward |= !is_modest;
  return SQLITE_OK;
}

int ranges_from_list(KeyRanges *ranges, StoreHandle *handle, sqlite3_value *list, bool of_tags) {
  ListTraits traits = {0};
  sqlite3_value *key;
  int code = sqlite3_vtab_in_first(list, &key);
  for (ranges->in_use = true; !code; code = sqlite3_vtab_in_next(list, &key)) {
    if (sql_is_null(key)) continue;
    TRY(ranges_note_traits(handle_connection(handle), key, &traits));
    if (ranges_add_key(ranges, key)) return error_no_memory(handle_connection(handle));
  }
  if (code != SQLITE_DONE)
    return error_raise(handle_connection(handle), code, "%s", sqlite3_errstr(code));
  const TtlStore *store = handle_store(handle);
  ranges->keys_are_tags = of_tags;
  bool may_overlap =
      of_tags ? ttl_has_numeral_tags(store) : traits.has_awkward && ttl_has_numerals(store);
  if (traits.has_number && may_overlap) ranges_clear(ranges);
  return SQLITE_OK;
}

/* The prefix stops short of non-ASCII, where GLOB goes by characters rather than bytes. */
int ranges_from_pattern(KeyRanges *ranges, StoreHandle *handle, sqlite3_value *pattern) {
  TtlValue text;
  TRY(convert_read_value(handle_connection(handle), pattern, &text));
  size_t size = 0;
  while (text.type == TTL_TEXT && size < text.size && size < PATTERN_PREFIX_BYTES &&
         text.bytes[size] < 0x80 && !strchr("*?[", text.bytes[size])) {
    size++;
  }
  if (!size) return SQLITE_OK;
  ranges->prefix = sqlite3_malloc64(size);
  if (!ranges->prefix) return error_no_memory(handle_connection(handle));
  memcpy(ranges->prefix, text.bytes, size);
  ranges->prefix_size = size;
  ranges->count = RANGES_OF_PATTERN;
  ranges->in_use = true;
  return SQLITE_OK;
}

static void ranges_bound_by_prefix(const KeyRanges *ranges, size_t which, KeyRange *range) {
  size_t size = ranges->prefix_size;
  if (which == RANGE_OF_NUMBERS) {
    bool may_match = strchr("-0123456789I", ranges->prefix[0]); /* The I is for Inf. */
    range->low = (TtlValue){TTL_REAL, sizeof(double), .real = may_match ? -INFINITY : INFINITY};
    range->high = (TtlValue){TTL_REAL, sizeof(double), .real = -range->low.real};
    return;
  }
  memcpy(range->past_prefix, ranges->prefix, size);
  range->past_prefix[size - 1]++;
  range->low =
      (TtlValue){which == RANGE_OF_TEXT ? TTL_TEXT : TTL_BLOB, size, .bytes = ranges->prefix};
  range->high = (TtlValue){range->low.type, size, .bytes = range->past_prefix};
}

int ranges_next(KeyRanges *ranges, Connection *connection, KeyRange *range) {
  size_t index = ranges->next++;
  range->query = ranges->whole;
  if (ranges->keys) {
    *(ranges->keys_are_tags ? &range->query.tag : &range->query.key) = &range->low;
    return convert_read_value(connection, ranges->keys[index], &range->low);
  }
  ranges_bound_by_prefix(ranges, ranges->whole.descending ? RANGES_OF_PATTERN - 1 - index : index,
                         range);
  range->query.low = &range->low;
  range->query.high = &range->high;
  range->query.loose = false;
  return SQLITE_OK;
}
