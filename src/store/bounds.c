/* Turning a query's keys and tag into the bounds of a scan. */
#include "store/bounds.h"

#define NUMERAL_ERROR 1e-12 /* relative; more than ttl_read_number() and SQLite can differ by */

/* A bound that is longer than any key divides the keys just as its start does. */
static TtlValue as_bound(const TtlValue *value) {
  TtlValue bound = value ? value_normalize(value) : (TtlValue){0};
  if (bound.size > TTL_MAX_KEY_BYTES) bound.size = TTL_MAX_KEY_BYTES + 1;
  return bound;
}

/* Taken for a number, a numeral sorts before all text, so it may meet an upper bound that as text
 * it is past. Every numeral is before ":". No conversion is at work if the bound is itself a
 * numeral, and between two text bounds a number is out of range. */
static void widen_for_numerals(Bounds *bounds) {
  TtlValue past_numerals = {TTL_TEXT, 1, .bytes = (const uint8_t *)":"};
  if (bounds->high.type == TTL_TEXT && (bounds->low.type == TTL_TEXT || is_numeral(&bounds->high)))
    return;
  if (is_number(&bounds->high)) bounds->last_number = bounds->high;
  if (key_compare(&bounds->high, &past_numerals) < 0) bounds->high = past_numerals;
}

TtlStatus bounds_set(Bounds *bounds, TtlStore *store, const TtlQuery *query) {
  bool has_numerals = store->state.header.counts.has_numerals;
  bounds->is_one_key = query->key;
  bounds->low = as_bound(query->key ? query->key : query->low);
  bounds->high = as_bound(query->key ? NULL : query->high);
  bounds->tag = as_bound(query->tag);
  bounds->last_number.type = TTL_NULL;
  bounds->has_numeral_twins = query->key && is_number(&bounds->low) && query->loose && has_numerals;
  if (bounds->high.type && query->loose && has_numerals) widen_for_numerals(bounds);
  if (is_number(&bounds->tag) && query->loose_tag && ttl_has_numeral_tags(store))
    bounds->tag = (TtlValue){0};
  TtlValue *values[] = {&bounds->low, &bounds->high, &bounds->tag};
  TRY(values_copy(&bounds->bytes, &store->host, values, 3));
  if (query->key) bounds->high = bounds->low;
  return TTL_OK;
}

TtlValue bounds_twin_limit(const Bounds *bounds, bool greatest) {
  double number = number_as_real(&bounds->low);
  double factor = (number < 0) == greatest ? 1 - NUMERAL_ERROR : 1 + NUMERAL_ERROR;
  return (TtlValue){TTL_REAL, sizeof number, .real = number * factor};
}
