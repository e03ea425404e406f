/* What a set, update, delete, renew or increment does to one key. */
#include "store/keys.h"

#include "store/claim.h"
#include "store/late.h"
#include "store/reclaim.h"
#include "store/versions.h"

static TtlStatus delete_key(Write *write, const TtlValue *key, bool *was_live) {
  TtlStore *store = write->store;
  TRY(claim_void(store, key));
  if (write->is_late) return late_delete(write, was_live);
  Found current;
  TRY(table_find(store->table, key, KIND_VALUE, &current));
  *was_live = current.exists && write->now <= current.record.live_through;
  if (current.exists) TRY(version_end(store, &current, DELETED));
  /* Before late=apply is on, the ending of a live version stands in for a mark. */
  if (*was_live && !store_options(store)->apply_late) return TTL_OK;
  return late_mark(write, key, KIND_DELETE_MARK, 0);
}

/* What a write wants a key to have. */
typedef struct {
  Record contents;
  bool is_over; /* its deadline has already come, so the key is to be absent */
} Wanted;

/* `current` is the key's current version, if the caller has already looked for it. */
static TtlStatus set_wanted(Write *write, const Wanted *wanted, const Found *current) {
  TtlStore *store = write->store;
  bool was_live;
  if (wanted->is_over) return delete_key(write, &write->key, &was_live);
  Record version = write_record(write, KIND_VALUE, &wanted->contents);
  Found found;
  version.key = write->key;
  TRY(reclaim_check_fit(store, 1, record_bytes(&version)));
  TRY(claim_void(store, &write->key));
  if (write->is_late) return late_set(write, &version);
  if (!current) TRY(table_find(store->table, &write->key, KIND_VALUE, &found));
  return version_start(store, current ? current : &found, &version);
}

static TtlStatus want_deadline(const Write *write, int64_t default_ttl, Wanted *wanted) {
  const TtlRequest *request = write->request;
  Record *contents = &wanted->contents;
  contents->ttl = request->ttl;
  wanted->is_over = request->has_expires && request->expires <= write->now;
  if (!request->has_expires) {
    if (!contents->ttl) contents->ttl = default_ttl;
    return write_deadline(write, contents->ttl, &contents->live_through);
  }
  if (wanted->is_over) return TTL_OK;
  contents->live_through = request->expires - 1;
  bool overflow =
      !contents->ttl && __builtin_sub_overflow(request->expires, write->now, &contents->ttl);
  return overflow ? TTL_DEADLINE_OVERFLOW : TTL_OK;
}

static TtlStatus want_as_requested(const Write *write, Wanted *wanted) {
  wanted->contents.value = write->request->value;
  wanted->contents.tag = write->tag;
  return want_deadline(write, store_options(write->store)->default_ttl, wanted);
}

TtlStatus op_set(Write *write) {
  Wanted wanted = {0};
  TRY(want_as_requested(write, &wanted));
  return set_wanted(write, &wanted, NULL);
}

/* Finds the key's current version, which may have expired. */
static TtlStatus find_current(const Write *write, Found *current, bool *is_live) {
  TRY(table_find(write->store->table, &write->key, KIND_VALUE, current));
  *is_live = current->exists && write->now <= current->record.live_through;
  return TTL_OK;
}

TtlStatus op_insert(Write *write) {
  Wanted wanted = {0};
  Found current;
  bool is_live;
  TRY(want_as_requested(write, &wanted));
  TRY(find_current(write, &current, &is_live));
  return is_live ? TTL_KEY_EXISTS : set_wanted(write, &wanted, &current);
}

TtlStatus op_add(Write *write) {
  TtlStatus status = op_insert(write);
  write->declined = status == TTL_KEY_EXISTS;
  return status && !write->declined ? status : write_answer(write, !write->declined);
}

TtlStatus op_fill(Write *write) {
  bool is_held;
  TRY(claim_is_held(write, &is_held));
  if (is_held) TRY(op_set(write));
  return write_answer(write, is_held);
}

/* UPDATE ... FROM names a key once for each row of its join. */
static bool repeats_update(const Write *write, const Record *live) {
  TtlStore *store = write->store;
  if (!write->request->update.continues) store->update_seq = store->state.header.seq;
  return live->seq > store->update_seq && live->since == store->state.header.clock;
}

TtlStatus op_update(Write *write) {
  TtlStore *store = write->store;
  const TtlRequest *request = write->request;
  TtlValue old_key = value_normalize(&request->update.old_key);
  bool moves = !value_equal(&old_key, &write->key), is_live;
  Found old = {0}, target;
  TRY(write_find_live(write, &old_key, &old));
  write->declined = (repeats_update(write, &old.record) && !moves) || !old.exists;
  if (write->declined) return TTL_OK;

  Wanted wanted = {old.record, false};
  if (!request->update.keeps_tag) wanted.contents.tag = write->tag;
  if (!request->update.keeps_deadline) TRY(want_deadline(write, 0, &wanted));
  if (moves) TRY(find_current(write, &target, &is_live));
  if (moves && is_live && !request->update.replaces) return TTL_KEY_EXISTS;
  TtlResult value = {.value = request->value};
  if (request->update.keeps_value) TRY(version_fetch_value(store, &old.record, &value));
  wanted.contents.value = value.value;
  TtlStatus status = set_wanted(write, &wanted, moves ? &target : &old);
  store->host.release(value.owned);
  return !status && moves ? delete_key(write, &old_key, &is_live) : status;
}

TtlStatus op_delete(Write *write) {
  bool was_live;
  TRY(delete_key(write, &write->key, &was_live));
  return write_answer(write, was_live);
}

TtlStatus op_take(Write *write) {
  Found live;
  bool was_live;
  TRY(write_find_live(write, &write->key, &live));
  if (live.exists) TRY(version_fetch_value(write->store, &live.record, write->result));
  /* The rest of the write may reuse the bytes that the result borrows. */
  TRY(version_own_value(write->store, write->result));
  return delete_key(write, &write->key, &was_live);
}

static TtlStatus renew_current(Write *write, bool *is_live) {
  Table *table = write->store->table;
  Found live;
  TRY(find_current(write, &live, is_live));
  if (!*is_live) return late_mark(write, &write->key, KIND_RENEW_MARK, 0);
  /* A late write works the deadline out again from the mark's time, which a backup may put off. */
  Write marked = *write;
  if (store_options(write->store)->apply_late) marked.now = write->store->state.header.clock;
  int64_t live_through;
  TRY(write_deadline(&marked, live.record.ttl, &live_through));
  TRY(live_through == live.record.live_through
          ? table->methods->touch(table, &live)
          : version_renew(write->store, &live, live_through, live.record.end));
  return late_mark(write, &write->key, KIND_RENEW_MARK, live.record.ttl);
}

TtlStatus op_renew(Write *write) {
  bool is_live = false;
  TRY(write->is_late ? late_renew(write, &is_live) : renew_current(write, &is_live));
  return write_answer(write, is_live);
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
  Wanted wanted = {0};
  Found current;
  bool is_live;
  int64_t count = 0;
  TRY(want_as_requested(write, &wanted));
  TRY(find_current(write, &current, &is_live));
  if (is_live) {
    TRY(read_counter(&current.record, &count));
    wanted = (Wanted){current.record, false};
  }
  if (__builtin_add_overflow(count, write->request->delta, &count)) return TTL_COUNTER_OVERFLOW;
  wanted.contents.value = integer_value(count);
  TRY(set_wanted(write, &wanted, &current));
  return write_answer(write, count);
}
