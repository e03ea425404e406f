/*
 * The keys and the tag that a scan asks for.
 *
 * SQLite may compare a text key that looks like a number, a numeral, as that number. So a numeric
 * bound has to let numerals through, although they sort among the text.
 */
#ifndef TTL_BOUNDS_H
#define TTL_BOUNDS_H

#include "store/store.h"

/* A value of type TTL_NULL is no bound. Empty when zeroed. */
typedef struct {
  TtlValue low, high;   /* both are the key, if the query names one */
  TtlValue last_number; /* a numeric `high` that was raised for numerals */
  TtlValue tag;         /* one that only an equal tag can match */
  bool is_one_key;
  bool has_numeral_twins; /* the one key is a number, and numerals may equal it */
  Buffer bytes;
} Bounds;

/* Copies them from a query. */
TtlStatus bounds_set(Bounds *bounds, TtlStore *store, const TtlQuery *query);
/* The least or greatest number that a numeral equal to the one key can be read as. */
TtlValue bounds_twin_limit(const Bounds *bounds, bool greatest);

#endif
