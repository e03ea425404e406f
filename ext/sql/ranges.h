/* A query run as several scans in turn: one for each key of an IN, or for each type of key that a
 * GLOB pattern can match. */
#ifndef TTLSTORE_PARTS_H
#define TTLSTORE_PARTS_H

#include "host/registry.h"

#define PATTERN_PREFIX_BYTES 120

/* A zeroed struct is not in use. */
typedef struct {
  bool in_use;
  TtlQuery whole; /* All the parts start from this query. */
  size_t next, count;
  sqlite3_value **keys; /* These are copies that the struct owns. A pattern has none. */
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
