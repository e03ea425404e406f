/*
 * The writing operations, and the steps that they share.
 *
 * ttl_write() has checked the request and moved the clock before it calls one. Afterwards it does
 * the housekeeping, and undoes everything if anything failed. An operation must find whatever is
 * wrong with a request before it emits a record.
 */
#ifndef TTL_WRITE_H
#define TTL_WRITE_H

#include "clock.h"

typedef struct {
  TtlStore *store;
  const TtlRequest *request;
  int64_t now; /* before the clock only in a late write */
  Key key;
  TtlResult *result;
  bool declined; /* nothing was done, so the clock stays too */
  bool thorough; /* end with log_flush_thoroughly() */
} Write;

typedef TtlStatus Operation(Write *write);

/* write.c */
TtlStatus request_check_sizes(const TtlRequest *request);

/* key_ops.c */
TtlStatus op_set(Write *write);
TtlStatus op_insert(Write *write);
TtlStatus op_add(Write *write);
TtlStatus op_update(Write *write);
TtlStatus op_delete(Write *write);
TtlStatus op_renew(Write *write);
TtlStatus op_incr(Write *write);
TtlStatus op_take(Write *write);
/* Writes `version`, of which only the value, ttl and last are read, as the key's newest. */
TtlStatus set_version(Write *write, const Key *key, const Record *version);
/* Gives a version a new `last` and ending, and keeps the old for any backup that holds it. */
TtlStatus renew_version(Write *write, const Record *version, int64_t last, Ending end);

/* claim.c */
TtlStatus op_claim(Write *write);
TtlStatus op_fill(Write *write);
TtlStatus op_release(Write *write);
TtlStatus void_claim(Write *write, const Key *key);

/* late.c: the same changes as in key_ops.c, in the middle of a key's history. */
TtlStatus late_set(Write *write, Record *version);
TtlStatus late_delete(Write *write, bool *was_live);
TtlStatus late_renew(Write *write, bool *is_live);
/* Under late=apply, records a delete or renew for late arrivals to find. */
TtlStatus late_mark(Write *write, const Key *key, Kind kind, int64_t ttl);

/* restore.c */
TtlStatus op_backup(Write *write);
TtlStatus op_restore(Write *write);
TtlStatus op_drop_backup(Write *write);

/* configure.c */
TtlStatus op_configure(Write *write);
TtlStatus op_reset(Write *write);

/* sweep.c */
TtlStatus op_sweep(Write *write);

static inline bool is_late(const Write *write) {
  return write->now < write->store->state.ledger.clock;
}

/* The last live instant of the key, if its ttl counts from this write. */
static inline TtlStatus write_deadline(const Write *write, int64_t ttl, int64_t *last) {
  return clock_deadline(write->store, &write->key.value, write->now, ttl,
                        ttl_options(write->store)->jitter, last);
}

static inline TtlStatus answer(const Write *write, int64_t number) {
  write->result->value = integer_value(number);
  return TTL_OK;
}

#endif
