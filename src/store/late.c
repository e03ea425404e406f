/* Placing a late set, delete or renew among the versions that a key already has. */
#include "store/late.h"

#include "store/retention.h"
#include "store/versions.h"

/* Where a late write falls in its key's history. */
typedef struct {
  Found before; /* the version that it follows, unless a delete or nothing does */
  Ending next;  /* the set or delete that follows it, if any does */
} Gap;

static TtlStatus find_beside_time(const Write *write, Kind kind, int64_t time, int64_t seq,
                                  Found *before, Found *after) {
  Table *table = write->store->table;
  Place place = {.key = write->key, .time = time, .seq = seq};
  return table->methods->find_nearest(table, kind, &place, before, after);
}

static TtlStatus find_gap(const Write *write, Gap *gap) {
  Found current, after = {0};
  TRY(table_find(write->store->table, &write->key, KIND_VALUE, &current));
  if (current.exists && current.record.since <= write->now) {
    gap->before = current;
  } else {
    TRY(find_beside_time(write, KIND_VALUE, write->now, MAX_SEQ, &gap->before, &after));
    if (!after.exists) after = current;
  }
  gap->next = (Ending){NOT_ENDED, 0, 0};
  if (after.exists) {
    Reason reason = after.record.kind == KIND_DELETE_MARK ? DELETED : REPLACED;
    gap->next = (Ending){reason, after.record.since, after.record.seq};
  }
  gap->before.exists = gap->before.exists && gap->before.record.kind == KIND_VALUE;
  if (!gap->before.exists) return TTL_OK;

  /* A restore, an eviction, or a delete from before late=apply has left no mark. */
  Ending end = gap->before.record.end;
  bool removed = end.reason == DELETED || end.reason == EVICTED;
  if (removed && end.time > write->now && (!after.exists || end.time < gap->next.time))
    gap->next = end;
  return TTL_OK;
}

static bool gap_is_live(const Write *write, const Gap *gap) {
  return gap->before.exists && record_is_live(&gap->before.record, write->now);
}

static TtlStatus find_renew(const Write *write, int64_t time, int64_t seq, Found *before,
                            Found *after) {
  (before ? before : after)->exists = false;
  if (!write->store->state.header.counts.renew_marks) return TTL_OK;
  return find_beside_time(write, KIND_RENEW_MARK, time, seq, before, after);
}

static TtlStatus renewed_deadline(const Write *write, const Record *mark, int64_t ttl,
                                  int64_t *live_through) {
  int64_t jitter = min64(mark->jitter, TTL_JITTER_WHOLE);
  return clock_deadline(write->store, &write->key, mark->since, ttl, jitter, live_through);
}

static bool comes_ahead(int64_t time, int64_t seq, int64_t other_time, int64_t other_seq) {
  return time < other_time || (time == other_time && seq < other_seq);
}

/* Lets the renews after this write carry a deadline on, up to `end`. One that was already part of a
 * chain lasting through `known` leads where it led before, which saves following the rest. */
static TtlStatus follow_renews(const Write *write, int64_t ttl, Ending end, int64_t known,
                               int64_t *live_through) {
  Found renew = {.record = {.since = write->now, .seq = MAX_SEQ}};
  while (ttl) {
    TRY(find_renew(write, renew.record.since, renew.record.seq, NULL, &renew));
    int64_t time = renew.record.since;
    if (!renew.exists || time > *live_through) break;
    if (end.reason != NOT_ENDED && !comes_ahead(time, renew.record.seq, end.time, end.seq)) break;
    if (time <= known) {
      *live_through = known;
      break;
    }
    TRY(renewed_deadline(write, &renew.record, ttl, live_through));
  }
  return TTL_OK;
}

/* Takes back the renews of a version that come after this write. */
static TtlStatus unwind_renews(const Write *write, Record *version) {
  Found renew;
  int64_t live_through = version->first_live_through;
  TRY(find_renew(write, write->now, MAX_SEQ, &renew, NULL));
  if (renew.exists &&
      comes_ahead(version->since, version->seq, renew.record.since, renew.record.seq)) {
    TRY(renewed_deadline(write, &renew.record, version->ttl, &live_through));
    /* A renew that left no mark may have come after it. */
    if (renew.record.since <= write->store->state.header.unmarked)
      live_through = max64(live_through, version->first_live_through);
  }
  /* It was live, so a deadline before now only means that the renew is no longer kept. */
  if (live_through >= write->now) version->live_through = live_through;
  return TTL_OK;
}

/* Ends the version before the gap at this write, which is about to take the next seq. */
static TtlStatus cut_short(Write *write, const Gap *gap, Reason reason) {
  if (!gap->before.exists) return TTL_OK;
  Record version = gap->before.record;
  bool is_live = gap_is_live(write, gap);
  if (!is_live && !record_is_current(&version)) return TTL_OK;
  if (is_live && version.renewed_seq) TRY(unwind_renews(write, &version));
  version.end = (Ending){reason, write->now, write->store->state.header.seq + 1};
  return retention_replace(write->store, &gap->before, &version);
}

TtlStatus late_set(Write *write, Record *version) {
  Gap gap;
  TRY(find_gap(write, &gap));
  version->first_live_through = version->live_through;
  version->end = gap.next;
  TRY(follow_renews(write, version->ttl, gap.next, INT64_MIN, &version->live_through));
  TRY(cut_short(write, &gap, REPLACED));
  version->seq = store_next_seq(write->store);
  if (version->live_through != version->first_live_through) version->renewed_seq = version->seq;
  return retention_replace(write->store, NULL, version);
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
  int64_t live_through;
  TRY(write_deadline(write, version->ttl, &live_through));
  TRY(follow_renews(write, version->ttl, gap.next, version->live_through, &live_through));
  if (live_through != version->live_through)
    TRY(version_renew(write->store, &gap.before, live_through, gap.next));
  return late_mark(write, &write->key, KIND_RENEW_MARK, version->ttl);
}

/* A mark has ended from the start, and its ending tells retention how long it can matter. */
TtlStatus late_mark(Write *write, const TtlValue *key, Kind kind, int64_t ttl) {
  TtlStore *store = write->store;
  const TtlOptions *options = store_options(store);
  if (!options->apply_late) {
    /* If the option is turned on later, no write can be placed before this one. */
    if (options->history) store->state.header.unmarked = write->now;
    return TTL_OK;
  }
  Record mark = write_record(
      write, kind, &(Record){.key = *key, .jitter = options->jitter, .live_through = NEVER});
  mark.seq = store_next_seq(store);
  mark.end = (Ending){DELETED, saturating_add(mark.since, ttl), 0};
  return retention_replace(store, NULL, &mark);
}
