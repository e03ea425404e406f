#include "sql/ranges.h"

#include "host/error.h"
#include "sql/convert.h"

#include <math.h>

#define MODEST_INTEGER INT64_C(100000000000) /* Below this, no numeral can equal two integers. */

/* GLOB matches any key by its text. These are in the order of keys. */
enum { PART_NUMBERS, PART_TEXT, PART_BLOBS, PATTERN_PARTS };

void parts_clear(Parts *parts) {
  if (!parts->in_use) return;
  for (size_t i = 0; parts->keys && i < parts->count; i++) sqlite3_value_free(parts->keys[i]);
  sqlite3_free(parts->keys);
  sqlite3_free(parts->prefix);
  *parts = (Parts){0};
}

static int add_key(Parts *parts, sqlite3_value *key) {
  size_t count = parts->count;
  if (!(count & (count - 1))) { /* The array is full at each power of two. */
    sqlite3_value **keys =
        sqlite3_realloc64(parts->keys, (2 * count + 1) * sizeof(sqlite3_value *));
    if (!keys) return SQLITE_NOMEM;
    parts->keys = keys;
  }
  parts->keys[count] = sqlite3_value_dup(key);
  return parts->keys[parts->count++] ? SQLITE_OK : SQLITE_NOMEM;
}

/* A number lets through the numerals that may equal it. Those of two keys in a list never overlap
 * if both are modest integers, or if neither is a number. */
typedef struct {
  bool has_number, has_awkward;
} ListTraits;

static int note_traits(Connection *connection, sqlite3_value *sql, ListTraits *traits) {
  TtlValue key;
  TRY(read_value(connection, sql, &key));
  bool is_modest =
      key.type == TTL_INTEGER && key.integer > -MODEST_INTEGER && key.integer < MODEST_INTEGER;
  traits->has_number |= key.type == TTL_INTEGER || key.type == TTL_REAL;
  traits->has_awkward |= !is_modest;
  return SQLITE_OK;
}

int parts_from_list(Parts *parts, Link *link, sqlite3_value *list) {
  ListTraits traits = {0};
  sqlite3_value *key;
  int code = sqlite3_vtab_in_first(list, &key);
  for (parts->in_use = true; !code; code = sqlite3_vtab_in_next(list, &key)) {
    if (is_null(key)) continue;
    TRY(note_traits(link->connection, key, &traits));
    if (add_key(parts, key)) return fail_for_memory(link->connection);
  }
  if (code != SQLITE_DONE) return fail(link->connection, code, "%s", sqlite3_errstr(code));
  if (traits.has_number && traits.has_awkward && ttl_has_numerals(link->store)) parts_clear(parts);
  return SQLITE_OK;
}

/* The prefix stops short of non-ASCII, where GLOB goes by characters rather than bytes. */
int parts_from_pattern(Parts *parts, Link *link, sqlite3_value *pattern) {
  TtlValue text;
  TRY(read_value(link->connection, pattern, &text));
  size_t size = 0;
  while (text.type == TTL_TEXT && size < text.size && size < PATTERN_PREFIX_BYTES &&
         text.bytes[size] < 0x80 && !strchr("*?[", text.bytes[size])) {
    size++;
  }
  if (!size) return SQLITE_OK;
  parts->prefix = sqlite3_malloc64(size);
  if (!parts->prefix) return fail_for_memory(link->connection);
  memcpy(parts->prefix, text.bytes, size);
  parts->prefix_size = size;
  parts->count = PATTERN_PARTS;
  parts->in_use = true;
  return SQLITE_OK;
}

static void bound_by_prefix(const Parts *parts, size_t which, Part *part) {
  size_t size = parts->prefix_size;
  if (which == PART_NUMBERS) {
    bool may_match = strchr("-0123456789I", parts->prefix[0]); /* The I is for Inf. */
    part->low = (TtlValue){TTL_REAL, sizeof(double), .real = may_match ? -INFINITY : INFINITY};
    part->high = (TtlValue){TTL_REAL, sizeof(double), .real = -part->low.real};
    return;
  }
  memcpy(part->past_prefix, parts->prefix, size);
  part->past_prefix[size - 1]++;
  part->low = (TtlValue){which == PART_TEXT ? TTL_TEXT : TTL_BLOB, size, .bytes = parts->prefix};
  part->high = (TtlValue){part->low.type, size, .bytes = part->past_prefix};
}

int parts_next(Parts *parts, Connection *connection, Part *part) {
  size_t index = parts->next++;
  part->query = parts->whole;
  if (parts->keys) {
    part->query.key = &part->low;
    return read_value(connection, parts->keys[index], &part->low);
  }
  bound_by_prefix(parts, parts->whole.descending ? PATTERN_PARTS - 1 - index : index, part);
  part->query.low = &part->low;
  part->query.high = &part->high;
  part->query.loose = false;
  return SQLITE_OK;
}
