/* The ranges of a query that runs as several scans in turn: one for each key or tag of an IN, or
 * for each type of key that a GLOB pattern can match. */
#ifndef TTLSTORE_SQL_RANGES_H
#define TTLSTORE_SQL_RANGES_H

#include "host/types.h"

#define PATTERN_PREFIX_BYTES 120

/* A zeroed struct is not in use. */
typedef struct {
  bool in_use;
  TtlQuery whole; /* All the ranges start from this query. */
  size_t next, count;
  sqlite3_value **keys; /* These are copies that the struct owns. A pattern has none. */
  bool keys_are_tags;
  size_t prefix_size;
  uint8_t *prefix;
} KeyRanges;

/* `query` points at the rest. */
typedef struct {
  TtlQuery query;
  TtlValue low, high;
  uint8_t past_prefix[PATTERN_PREFIX_BYTES];
} KeyRange;

/* Either leaves the ranges unused if only one whole scan can find all the rows. */
int ranges_from_list(KeyRanges *ranges, StoreHandle *handle, sqlite3_value *list, bool of_tags);
int ranges_from_pattern(KeyRanges *ranges, StoreHandle *handle, sqlite3_value *pattern);

int ranges_next(KeyRanges *ranges, Connection *connection, KeyRange *range);
void ranges_clear(KeyRanges *ranges);

#endif
