/*
 * Query plans for a store's table and for ttl_history.
 *
 * A plan is flags, and a string with two characters for each of xFilter's arguments:
 *
 *   n=  now              k=  a key             k>  k<  bounds on the key
 *   t=  the store        s?  a test of since   e?  a test of expires or until
 *   k*  a GLOB pattern     --  unused
 *
 * where ? is one of = < > and, for "or equal", { and }. Tests of times are done wholly here, so
 * that dates can be compared with them. SQLite repeats those of keys.
 */
#ifndef TTLSTORE_PLAN_H
#define TTLSTORE_PLAN_H

#include "module.h"

enum {
  PLAN_BY_END = 1,
  PLAN_DESCENDING = 2,
  PLAN_COUNT = 4, /* no column seems to be wanted */
  PLAN_UPDATE = 8,
  PLAN_NO_TIME = 16,   /* the query mentions now, but its value cannot reach the scan */
  PLAN_PLAIN_KEY = 32, /* the upper bound is a literal, which SQLite does not convert keys for */
  PLAN_KEY_LIST = 64   /* the key is the whole list of an IN */
};

int plan_query(sqlite3_vtab *table, sqlite3_index_info *info);

#endif
