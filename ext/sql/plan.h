/*
 * Query plans for a store's table, and for the table-valued functions.
 *
 * A plan is flags, and a string with two characters for each of xFilter's arguments:
 *
 *   n=  now                k=  a key, or a list of keys    s?  a test of since
 *   t=  the store          k>  k<  bounds on the key       e?  a test of expires or until
 *   --  taken, but unused  k*  a GLOB pattern              l?  a test of ttl
 *                        g=  a tag, or a list of tags
 *
 * where ? is one of = < > and, for "or equal", { and }. Tests of times are done wholly here, so
 * that dates can be compared with them. SQLite repeats those of keys and tags.
 */
#ifndef TTLSTORE_SQL_PLAN_H
#define TTLSTORE_SQL_PLAN_H

#include "host/types.h"

enum {
  PLAN_BY_END = 1,
  PLAN_DESCENDING = 2,
  PLAN_COUNT = 4,    /* No column seems to be wanted. */
  PLAN_TAG_LIST = 8, /* The tag's argument is the whole list of an IN. */
  PLAN_UPDATE = 16,
  PLAN_UNREACHED = 32, /* The query mentions now or store, but its value cannot reach the scan. */
  PLAN_PLAIN_KEY = 64, /* The upper bound is literal text, which converts no key. */
  PLAN_KEY_LIST = 128, /* The key's argument is the whole list of an IN. */
  PLAN_USES_TIME = 256 /* The query uses a column that holds a time or a ttl. */
};

int plan_query(sqlite3_vtab *table, sqlite3_index_info *info);

/* Finds the store that a table-valued function's plan names, and locks it. On success the caller
 * ends with plan_release_store(), which accepts NULL. */
int plan_take_store(Connection *connection, int flags, const char *terms, sqlite3_value **argv,
                    StoreHandle **handle);
void plan_release_store(StoreHandle *handle);

#endif
