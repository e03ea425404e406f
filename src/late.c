/*
 * Writes that arrive after later ones (late=apply).
 *
 * The writer works out what the sorted log would have given, and restates each version that comes
 * out differently. So nothing that reads the log has to know about order. A late write has the
 * newest seq, which puts it after all others of the same time.
 */
#include "clock.h"
#include "index.h"
#include "load.h"
#include "log.h"
#include "write.h"

/* Where a late write falls in its key's history. */
typedef struct {
  Entry before; /* the version that it follows, unless a delete or nothing does */
  Ending next;  /* the set or delete that follows it; OPEN if none */
} Gap;

static TtlStatus find_gap(Write *write, Gap *gap) {
  TtlStore *store = write->store;
  Entry head, after = {0};
  TRY(load_key(store, &write->key, WITH_PAST));
  if (cache_find(&store->cache, &write->key, KIND_VALUE, &head) &&
      head.record.since <= write->now) {
    gap->before = head;
  } else {
    TRY(timeline_find(&store->cache, &write->key, KIND_VALUE, write->now, MAX_SEQ, &gap->before,
                      &after));
    if (!after.handle) after = head;
  }
  gap->next = (Ending){OPEN, 0, 0};
  if (after.handle) {
    Reason reason = after.record.kind == KIND_DELETE_MARK ? DELETED : REPLACED;
    gap->next = (Ending){reason, after.record.since, after.record.seq};
  }
  if (gap->before.handle && gap->before.record.kind != KIND_VALUE) gap->before.handle = 0;
  if (!gap->before.handle) return TTL_OK;

  /* A restore, an eviction, or a delete from before late=apply has left no mark. */
  Ending end = gap->before.record.end;
  bool removed = end.reason == DELETED || end.reason == EVICTED;
  if (removed && end.time > write->now && (!after.handle || end.time < gap->next.time))
    gap->next = end;
  return TTL_OK;
}

static bool gap_is_live(const Write *write, const Gap *gap) {
  return gap->before.handle && record_is_live(&gap->before.record, write->now);
}

static TtlStatus find_renew(Write *write, int64_t time, int64_t seq, Entry *before, Entry *after) {
  Cache *cache = &write->store->cache;
  (before ? before : after)->handle = 0;
  if (!cache->census.renew_marks) return TTL_OK;
  return timeline_find(cache, &write->key, KIND_RENEW_MARK, time, seq, before, after);
}

static TtlStatus renewed_deadline(const Write *write, const Record *mark, int64_t ttl,
                                  int64_t *last) {
  int64_t jitter = earlier(mark->ttl, TTL_JITTER_WHOLE);
  return clock_deadline(write->store, &write->key.value, mark->since, ttl, jitter, last);
}

static bool comes_ahead(int64_t time, int64_t seq, int64_t other_time, int64_t other_seq) {
  return time < other_time || (time == other_time && seq < other_seq);
}

/* Lets the renews after this write carry `last` on, up to `end`. One that was already part of a
 * chain lasting to `known_last` leads where it led before, and saves following the rest. */
static TtlStatus follow_renews(Write *write, int64_t ttl, Ending end, int64_t known_last,
                               int64_t *last) {
  Entry renew = {.record = {.since = write->now, .seq = MAX_SEQ}};
  while (ttl) {
    TRY(find_renew(write, renew.record.since, renew.record.seq, NULL, &renew));
    int64_t time = renew.record.since;
    if (!renew.handle || time > *last) break;
    if (end.reason != OPEN && !comes_ahead(time, renew.record.seq, end.time, end.seq)) break;
    if (time <= known_last) {
      *last = known_last;
      break;
    }
    TRY(renewed_deadline(write, &renew.record, ttl, last));
  }
  return TTL_OK;
}

/* Takes back the renews of a version that come after this write. */
static TtlStatus unwind_renews(Write *write, Record *version) {
  Entry renew;
  int64_t last = version->first_last;
  TRY(find_renew(write, write->now, MAX_SEQ, &renew, NULL));
  if (renew.handle &&
      comes_ahead(version->since, version->seq, renew.record.since, renew.record.seq)) {
    TRY(renewed_deadline(write, &renew.record, version->ttl, &last));
    /* A renew that left no mark may have come after it. */
    if (renew.record.since <= write->store->state.ledger.unmarked)
      last = later(last, version->first_last);
  }
  /* It was live, so a deadline before now only means that the renew is no longer kept. */
  if (last >= write->now) version->last = last;
  return TTL_OK;
}

/* Ends the version before the gap at this write, which is about to take the next seq. */
static TtlStatus cut_short(Write *write, const Gap *gap, Reason reason) {
  if (!gap->before.handle) return TTL_OK;
  Record version = gap->before.record;
  bool is_live = gap_is_live(write, gap);
  if (!is_live && !record_is_head(&version)) return TTL_OK;
  if (is_live && version.renewed_seq) TRY(unwind_renews(write, &version));
  version.amended |= !record_is_head(&version);
  version.end = (Ending){reason, write->now, write->store->state.ledger.seq + 1};
  return log_emit(write->store, &version, write->key.hash, 0);
}

TtlStatus late_set(Write *write, Record *version) {
  Gap gap;
  TRY(find_gap(write, &gap));
  version->first_last = version->last;
  version->end = gap.next;
  TRY(follow_renews(write, version->ttl, gap.next, INT64_MIN, &version->last));
  if (version->last != version->first_last)
    version->renewed_seq = write->store->state.ledger.seq + 1;
  TRY(cut_short(write, &gap, REPLACED));
  return log_emit_new(write->store, version, write->key.hash);
}

TtlStatus late_delete(Write *write, bool *was_live) {
  Gap gap;
  TRY(find_gap(write, &gap));
  *was_live = gap_is_live(write, &gap);
  TRY(cut_short(write, &gap, DELETED));
  return late_mark(write, &write->key, KIND_DELETE_MARK, 0);
}

TtlStatus late_renew(Write *write, bool *is_live) {
  Gap gap;
  TRY(find_gap(write, &gap));
  *is_live = gap_is_live(write, &gap);
  if (!*is_live) return late_mark(write, &write->key, KIND_RENEW_MARK, 0);

  const Record *version = &gap.before.record;
  int64_t last;
  TRY(write_deadline(write, version->ttl, &last));
  TRY(follow_renews(write, version->ttl, gap.next, version->last, &last));
  if (last != version->last) TRY(renew_version(write, version, last, gap.next));
  return late_mark(write, &write->key, KIND_RENEW_MARK, version->ttl);
}

/* A mark is closed from the start, and its ending tells retention how long it can matter. In
 * place of a ttl it has the jitter of its day. */
TtlStatus late_mark(Write *write, const Key *key, Kind kind, int64_t ttl) {
  const TtlOptions *options = ttl_options(write->store);
  if (!options->apply_late) {
    /* If the option is turned on later, no write can be placed before this one. */
    if (!options->wall_clock && options->history) write->store->state.ledger.unmarked = write->now;
    return TTL_OK;
  }
  Record mark = {.kind = kind,
                 .key = key->value,
                 .since = write->now,
                 .ttl = options->jitter,
                 .last = NEVER,
                 .end = {DELETED, saturating_add(write->now, ttl), 0}};
  return log_emit_new(write->store, &mark, key->hash);
}
