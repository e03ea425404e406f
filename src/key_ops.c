/* The operations on one key's value. */
#include "backup.h"
#include "clock.h"
#include "evict.h"
#include "load.h"
#include "log.h"
#include "read.h"
#include "rows.h"
#include "write.h"

TtlStatus set_version(Write *write, const Key *key, const Record *version) {
  TtlStore *store = write->store;
  Ledger *ledger = &store->state.ledger;
  Record record = {.kind = KIND_VALUE,
                   .key = key->value,
                   .value = version->value,
                   .since = write->now,
                   .ttl = version->ttl,
                   .last = version->last};
  /* Only the totals of a limited store need to know what a set replaces. */
  if (store_is_limited(store)) {
    TRY(evict_check_fit(store, 1, record_bytes(&record)));
    TRY(load_key(store, key, PRESENT_ONLY));
  }
  TRY(void_claim(write, key));
  ledger->numeric_text = ledger->numeric_text || is_numeral(&key->value);
  return is_late(write) ? late_set(write, &record) : log_emit_new(store, &record, key->hash);
}

static TtlStatus delete_key(Write *write, const Key *key, bool *was_live) {
  TtlStore *store = write->store;
  TRY(void_claim(write, key));
  if (is_late(write)) return late_delete(write, was_live);
  Entry head;
  TRY(load_key(store, key, PRESENT_ONLY));
  *was_live = false;
  if (cache_find(&store->cache, key, KIND_VALUE, &head)) {
    *was_live = record_is_live(&head.record, write->now);
    TRY(log_emit_removal(store, &head.record, key->hash, DELETED, write->now));
  }
  /* Before late=apply is on, the ending of a live version stands in for a mark. */
  if (*was_live && !ttl_options(store)->apply_late) return TTL_OK;
  return late_mark(write, key, KIND_DELETE_MARK, 0);
}

/* Sets the ttl and last that the request asks for. `is_over` if the deadline has already come. */
static TtlStatus requested_deadline(const Write *write, Record *version, bool *is_over) {
  const TtlRequest *request = write->request;
  int64_t expires = time_in(write->store, request->expires);
  version->ttl = request->ttl;
  *is_over = request->has_expires && expires <= write->now;
  if (!request->has_expires) {
    return write_deadline(write, request->ttl, &version->last);
  }
  if (*is_over) return TTL_OK;
  version->last = expires - 1;
  bool overflow = !version->ttl && __builtin_sub_overflow(expires, write->now, &version->ttl);
  return overflow ? TTL_DEADLINE_OVERFLOW : TTL_OK;
}

static TtlStatus set_or_delete(Write *write, const Record *version, bool is_over) {
  bool was_live;
  return is_over ? delete_key(write, &write->key, &was_live)
                 : set_version(write, &write->key, version);
}

static TtlStatus refuse_live_key(Write *write) {
  Entry live;
  TRY(find_live(write->store, &write->key, write->now, &live));
  return live.handle ? TTL_KEY_EXISTS : TTL_OK;
}

static TtlStatus set_requested(Write *write, bool only_if_absent) {
  Record version = {.value = write->request->value};
  bool is_over;
  TRY(requested_deadline(write, &version, &is_over));
  if (only_if_absent) TRY(refuse_live_key(write));
  return set_or_delete(write, &version, is_over);
}

TtlStatus op_set(Write *write) {
  return set_requested(write, false);
}

TtlStatus op_insert(Write *write) {
  return set_requested(write, true);
}

TtlStatus op_add(Write *write) {
  TtlStatus status = op_insert(write);
  write->declined = status == TTL_KEY_EXISTS;
  return status && !write->declined ? status : answer(write, !write->declined);
}

TtlStatus op_update(Write *write) {
  TtlStore *store = write->store;
  const TtlRequest *request = write->request;
  Key old_key = key_make(&store->cache.secret, &request->update.old_key);
  Entry old;
  TRY(find_live(store, &old_key, write->now, &old));
  if (!request->update.continues) store->seq_before_update = store->state.ledger.seq;
  bool moves = !value_equal(&old_key.value, &write->key.value);
  write->declined = !old.handle || (!moves && old.record.seq > store->seq_before_update &&
                                    old.record.since == write->now);
  if (write->declined) return TTL_OK;

  Record version = old.record;
  bool is_over = false, was_live;
  if (!request->update.keeps_deadline) TRY(requested_deadline(write, &version, &is_over));
  if (moves && !request->update.replaces) TRY(refuse_live_key(write));
  TtlResult value = {.value = request->value};
  if (request->update.keeps_value) TRY(rows_fetch_value(store, &old.record, &value));
  version.value = value.value;
  TtlStatus status = set_or_delete(write, &version, is_over);
  store->host.release(value.owned);
  return !status && moves ? delete_key(write, &old_key, &was_live) : status;
}

TtlStatus op_delete(Write *write) {
  bool was_live;
  TRY(delete_key(write, &write->key, &was_live));
  return answer(write, was_live);
}

TtlStatus op_take(Write *write) {
  Entry live;
  bool was_live;
  TRY(find_live(write->store, &write->key, write->now, &live));
  if (live.handle) TRY(rows_fetch_value(write->store, &live.record, write->result));
  return delete_key(write, &write->key, &was_live);
}

/* Closes the version as a backup holds it, and goes on with a copy under a new seq. */
static TtlStatus continue_after_backup(Write *write, const Record *version, Record *renewed) {
  TtlStore *store = write->store;
  Record held = *version;
  held.amended = renewed->amended;
  held.end = (Ending){RENEWED, held.since, store->state.ledger.seq + 1};
  TtlResult value;
  TRY(rows_fetch_value(store, version, &value));
  renewed->value = value.value;
  renewed->amended = false;
  TtlStatus status = log_emit(store, &held, write->key.hash, 0);
  if (!status) status = log_emit_new(store, renewed, write->key.hash);
  store->host.release(value.owned);
  return status;
}

TtlStatus renew_version(Write *write, const Record *version, int64_t last, Ending end) {
  TtlStore *store = write->store;
  Record renewed = *version;
  renewed.amended |= !record_is_head(version);
  renewed.renewed_seq = ++store->state.ledger.seq;
  renewed.last = last;
  renewed.end = end;
  bool is_held = backups_first_holding(store, version);
  /* A late write cannot take back renews from before a backup, or ones that leave no mark. */
  if (is_held) renewed.first_last = version->last;
  if (!ttl_options(store)->apply_late) renewed.first_last = last;
  return is_held ? continue_after_backup(write, version, &renewed)
                 : log_emit(store, &renewed, write->key.hash, 0);
}

static TtlStatus renew_head(Write *write, bool *is_live) {
  TtlStore *store = write->store;
  Entry live;
  TRY(find_live(store, &write->key, write->now, &live));
  *is_live = live.handle;
  if (!live.handle) return late_mark(write, &write->key, KIND_RENEW_MARK, 0);
  int64_t last;
  TRY(write_deadline(write, live.record.ttl, &last));
  if (last == live.record.last) {
    cache_use(&store->cache, live.handle);
  } else {
    TRY(renew_version(write, &live.record, last, live.record.end));
  }
  return late_mark(write, &write->key, KIND_RENEW_MARK, live.record.ttl);
}

TtlStatus op_renew(Write *write) {
  bool is_live = false;
  TRY(is_late(write) ? late_renew(write, &is_live) : renew_head(write, &is_live));
  return answer(write, is_live);
}

/* 5, 5.0 and '5' are one number, as they are in arguments. */
static TtlStatus read_counter(const Record *record, int64_t *count) {
  TtlValue number = value_normalize(&record->value);
  if (!record->external) ttl_read_number(&record->value, &number);
  if (number.type != TTL_INTEGER) return TTL_NOT_A_COUNTER;
  *count = number.integer;
  return TTL_OK;
}

TtlStatus op_incr(Write *write) {
  Record version = {0};
  Entry live;
  bool is_over;
  int64_t count = 0;
  TRY(requested_deadline(write, &version, &is_over));
  TRY(find_live(write->store, &write->key, write->now, &live));
  if (live.handle) {
    TRY(read_counter(&live.record, &count));
    version = live.record;
    is_over = false;
  }
  if (__builtin_add_overflow(count, write->request->number, &count)) return TTL_COUNTER_OVERFLOW;
  version.value = integer_value(count);
  TRY(set_or_delete(write, &version, is_over));
  return answer(write, count);
}
