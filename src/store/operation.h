/*
 * What a writing operation is given.
 *
 * ttl_write() has checked the request and moved the clock before it calls one. Afterwards it does
 * the housekeeping, and undoes everything if anything failed. An operation finds whatever is wrong
 * with its request before it changes a record, since a durable store may write rows at any change.
 */
#ifndef TTL_OPERATION_H
#define TTL_OPERATION_H

#include "store/clock.h"
#include "store/view.h"

typedef struct {
  TtlStore *store;
  const TtlRequest *request;
  /* Deadlines count from this, and are compared with it. It is before the store's clock in a late
   * write, and by a moment when a backup has taken this millisecond of the wall clock. */
  int64_t now;
  bool is_late;
  TtlValue key, tag; /* in their one spelling */
  TtlResult *result;
  bool declined; /* nothing was done, so the clock stays too */
  bool compacts; /* storage must be left with nothing that was removed */
} Write;

typedef TtlStatus Operation(Write *write);

static inline TtlStatus write_find_live(const Write *write, const TtlValue *key, Found *found) {
  View present = view_of_present(write->now);
  return view_find(write->store, &present, key, false, found);
}

/* The last live instant of the key, if its ttl counts from this write. */
static inline TtlStatus write_deadline(const Write *write, int64_t ttl, int64_t *live_through) {
  return clock_deadline(write->store, &write->key, write->now, ttl,
                        store_options(write->store)->jitter, live_through);
}

/* A new record that starts with this write. */
static inline Record write_record(const Write *write, Kind kind, const Record *contents) {
  int64_t since = write->is_late ? write->now : write->store->state.header.clock;
  return (Record){.kind = kind,
                  .key = contents->key,
                  .value = contents->value,
                  .tag = contents->tag,
                  .since = since,
                  .ttl = contents->ttl,
                  .live_through = max64(contents->live_through, since)};
}

static inline TtlStatus write_answer(const Write *write, int64_t number) {
  write->result->value = integer_value(number);
  return TTL_OK;
}

#endif
