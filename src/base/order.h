/* The orders in which a store's records can be walked, whether they are in memory or in storage. */
#ifndef TTL_ORDER_H
#define TTL_ORDER_H

#include "base/record.h"

typedef enum {
  CURRENT_BY_KEY,
  CURRENT_BY_DEADLINE, /* then by seq, with those that have none first */
  CURRENT_BY_TAG,      /* then by key; only those that have one */
  PAST_BY_KEY,         /* superseded versions and delete marks, then by since and seq */
  PAST_BY_DEADLINE,    /* superseded versions, as CURRENT_BY_DEADLINE */
  PAST_BY_UNTIL,       /* the same by their end, without the copies for backups */
  RENEWS_BY_KEY,       /* renew marks, as PAST_BY_KEY */
  BY_NUMBER,           /* all versions of text keys that look numeric, by that number */
  ORDERS
} Order;

/* A place in an order, which reads only the fields that it goes by. */
typedef struct {
  TtlValue key;
  TtlValue group; /* the tag, or the number */
  bool timeless;
  int64_t time, seq;
} Place;

static inline bool order_has(Order order, const Record *record) {
  bool is_current = record_is_current(record), is_value = record->kind == KIND_VALUE;
  switch (order) {
  case CURRENT_BY_KEY:
  case CURRENT_BY_DEADLINE: return is_value && is_current;
  case CURRENT_BY_TAG: return is_value && is_current && record->tag.type;
  case PAST_BY_KEY: return !is_current && record->kind != KIND_RENEW_MARK;
  case PAST_BY_DEADLINE: return is_value && !is_current;
  case PAST_BY_UNTIL: return record_is_version(record) && !is_current;
  case RENEWS_BY_KEY: return record->kind == KIND_RENEW_MARK;
  default: return is_value && is_numeral(&record->key);
  }
}

static inline bool order_is_by_time(Order order) {
  return order == CURRENT_BY_DEADLINE || order == PAST_BY_DEADLINE || order == PAST_BY_UNTIL;
}

/* The place borrows from the record. */
static inline Place place_of(Order order, const Record *record) {
  Place place = {.key = record->key, .time = record->since, .seq = record->seq};
  if (order == CURRENT_BY_TAG) place.group = record->tag;
  if (order == BY_NUMBER) {
    key_as_number(&record->key, &place.group);
    /* A key's current version keeps one place, so that an overwrite does not move it. */
    if (record_is_current(record)) place.seq = 0;
  }
  if (order == PAST_BY_UNTIL) {
    place.timeless = !record_has_until(record);
    place.time = place.timeless ? 0 : record_until(record);
    /* Of a key's versions that end together, the one that lasted any time came first, even if it
     * arrived late. */
    if (!place.timeless && place.time == record->since) place.seq += MAX_SEQ;
  } else if (order_is_by_time(order)) {
    place.timeless = record->live_through == NEVER;
    place.time = place.timeless ? 0 : record->live_through + 1;
  }
  return place;
}

static inline int compare_integers(int64_t a, int64_t b) {
  return (a > b) - (a < b);
}

static inline int place_compare_times(const Place *a, const Place *b) {
  if (a->timeless != b->timeless) return a->timeless ? -1 : 1;
  return a->time != b->time ? compare_integers(a->time, b->time) : compare_integers(a->seq, b->seq);
}

/* Not for BY_NUMBER. */
static inline int place_compare(Order order, const Place *a, const Place *b) {
  if (order_is_by_time(order)) return place_compare_times(a, b);
  int result = order == CURRENT_BY_TAG ? key_compare(&a->group, &b->group) : 0;
  if (!result) result = key_compare(&a->key, &b->key);
  if (result || order == CURRENT_BY_KEY || order == CURRENT_BY_TAG) return result;
  return place_compare_times(a, b);
}

/* The place before all of a key's records, or after them. */
static inline Place place_beside_key(const TtlValue *key, bool after) {
  return (Place){.key = *key, .time = after ? INT64_MAX : INT64_MIN, .seq = after ? INT64_MAX : 0};
}

/* The place before all keys with a tag, or after them. Its key has a type that none has. */
static inline Place place_beside_tag(const TtlValue *tag, bool after) {
  return (Place){.group = *tag, .key.type = after ? TTL_BLOB + 1 : TTL_NULL};
}

/* Where a walk starts. */
typedef struct {
  Order order;
  bool descending;
  const Place *from; /* NULL for the end of the order */
  bool exclusive;    /* leaves out a record that is level with `from` */
  bool is_narrow;    /* the walker wants only the key, or the tag, that `from` has */
} Seek;

#endif
