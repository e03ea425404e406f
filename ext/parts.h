/* A query run as several scans in turn: one for each key of an IN, or for each type of key that a
 * GLOB pattern can match. */
#ifndef TTLSTORE_PARTS_H
#define TTLSTORE_PARTS_H

#include "link.h"

#define PATTERN_PREFIX_BYTES 120

/* Not in use when zeroed. */
typedef struct {
  bool in_use;
  TtlQuery whole; /* what the parts share */
  size_t next, count;
  sqlite3_value **keys; /* copies; NULL for a pattern */
  size_t prefix_size;
  uint8_t *prefix;
} Parts;

/* `query` points at the rest. */
typedef struct {
  TtlQuery query;
  TtlValue low, high;
  uint8_t past_prefix[PATTERN_PREFIX_BYTES];
} Part;

/* Either leaves the parts unused if only one whole scan can find all the rows. */
int parts_from_list(Parts *parts, Link *link, sqlite3_value *list);
int parts_from_pattern(Parts *parts, Link *link, sqlite3_value *pattern);

int parts_next(Parts *parts, Connection *connection, Part *part);
void parts_clear(Parts *parts);

#endif
