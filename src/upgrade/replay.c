#include "upgrade/replay.h"

#include "upgrade/frame.h"

#include <stdlib.h>

/* Each carry is a pass over the leaf's keys. Seven could be pending, but merged leaves kept a copy
 * from each, and only their size limited that. */
#define OLD_MOST_CARRIES 4096

/* A version as one frame states it. */
typedef struct {
  Record record;
  bool amended;
  int64_t position;
} OldVersion;

typedef struct {
  int64_t seq, position;
} OldAmendment;

static TtlStatus old_decode(OldReplay *replay, const OldFrame *frame, OldVersion *version) {
  version->amended = frame->amended;
  version->position = replay->position++;
  if (old_frame_decode(frame, &version->record)) return TTL_OK;
  return store_damaged(replay->store, "a record is malformed");
}

/* ---- Amendments ----
 * The importer replaces a version's earlier statement with its amendment. But it erases the large
 * value of a statement that retention does not need, and an amendment may need that value after
 * all. So of a version with a large value, it is given only the last statement. */

TtlStatus old_replay_preview(OldReplay *replay, Slice frames) {
  Reader reader = reader_of(frames.bytes, frames.size);
  for (OldFrame frame; old_frame_next(&reader, &frame); replay->position++) {
    Record record;
    if (!frame.amended || !old_frame_decode(&frame, &record) || !record.external) continue;
    OldAmendment amendment = {record.seq, replay->position};
    TRY(buffer_append(&replay->amendments, &replay->store->host, &amendment, sizeof amendment));
  }
  return TTL_OK;
}

static int old_compare_amendments(const void *left, const void *right) {
  const OldAmendment *a = left, *b = right;
  if (a->seq != b->seq) return a->seq < b->seq ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

void old_replay_start(OldReplay *replay) {
  size_t count = replay->amendments.size / sizeof(OldAmendment);
  if (count) qsort(replay->amendments.data, count, sizeof(OldAmendment), old_compare_amendments);
  replay->position = 0;
}

static int old_match_later_amendment(const void *sought, const void *candidate) {
  const OldVersion *version = sought;
  const OldAmendment *amendment = candidate;
  if (version->record.seq != amendment->seq) return version->record.seq < amendment->seq ? -1 : 1;
  return version->position >= amendment->position;
}

static bool old_is_amended_later(const OldReplay *replay, const OldVersion *version) {
  size_t count = replay->amendments.size / sizeof(OldAmendment);
  return count && bsearch(version, replay->amendments.data, count, sizeof(OldAmendment),
                          old_match_later_amendment);
}

/* ---- Handing records over ---- */

static int64_t old_system_deadline(const OldFront *front, int64_t live_through) {
  return live_through == NEVER ? NEVER : old_system_time(front, live_through);
}

static TtlStatus old_import(const OldReplay *replay, const OldVersion *version) {
  const OldFront *front = replay->front;
  Record record = version->record;
  if (max64(record_written_seq(&record), record.end.seq) > front->seq ||
      record.since > front->clock) {
    return store_damaged(replay->store, "a record is newer than the log");
  }
  if (!record_is_current(&record)) {
    if (record.kind == KIND_CLAIM || old_is_amended_later(replay, version)) return TTL_OK;
    record.end.time = old_system_time(front, record.end.time);
  }
  record.since = old_system_time(front, record.since);
  record.live_through = old_system_deadline(front, record.live_through);
  record.first_live_through = old_system_deadline(front, record.first_live_through);
  return replay->import(replay->store, &record, version->amended);
}

TtlStatus old_replay_archive(OldReplay *replay, Slice frames) {
  Reader reader = reader_of(frames.bytes, frames.size);
  for (OldFrame frame; old_frame_next(&reader, &frame);) {
    OldVersion version;
    TRY(old_decode(replay, &frame, &version));
    if (record_is_current(&version.record) || old_frame_is_removal(&frame) || frame.kind >= OLD_DUE)
      return store_damaged(replay->store, "a record is misplaced");
    TRY(old_import(replay, &version));
  }
  return TTL_OK;
}

/* ---- Current versions ----
 * `versions` has the latest for each key and kind, which stays there after it has ended. `slots`
 * is a hash table of their numbers, counted from 1. */

static size_t old_version_count(const OldReplay *replay) {
  return replay->versions.size / sizeof(OldVersion);
}

static OldVersion *old_version_at(const OldReplay *replay, size_t index) {
  return (OldVersion *)(void *)replay->versions.data + index;
}

static TtlStatus old_clear_versions(OldReplay *replay, Slice frames) {
  size_t size = sizeof(uint32_t);
  Reader reader = reader_of(frames.bytes, frames.size);
  for (OldFrame frame; old_frame_next(&reader, &frame);) size += 2 * sizeof(uint32_t);
  replay->versions.size = replay->slots.size = 0;
  TRY(buffer_reserve(&replay->slots, &replay->store->host, size));
  memset(replay->slots.data, 0, size);
  replay->slots.size = size;
  return TTL_OK;
}

/* The slot that has the record's key and kind, or else the empty one for them. */
static uint32_t *old_find_slot(const OldReplay *replay, const Record *record, uint64_t hash) {
  uint32_t *slots = (uint32_t *)(void *)replay->slots.data;
  size_t count = replay->slots.size / sizeof *slots;
  for (size_t at = (size_t)(hash % count);; at = (at + 1) % count) {
    if (!slots[at]) return &slots[at];
    const Record *held = &old_version_at(replay, slots[at] - 1)->record;
    if (held->kind == record->kind && value_equal(&held->key, &record->key)) return &slots[at];
  }
}

static uint64_t old_key_hash(const OldFront *front, const TtlValue *key) {
  uint8_t number[sizeof key->integer];
  if (is_number(key)) put_fixed(number, (uint64_t)key->integer);
  return secret_hash(&front->secret, (Slice){is_number(key) ? number : key->bytes, key->size});
}

static TtlStatus old_end(const OldReplay *replay, OldVersion *current, Ending end) {
  current->record.end = end;
  return old_import(replay, current);
}

static TtlStatus old_apply(OldReplay *replay, const OldFrame *frame, const OldVersion *version) {
  const Record *record = &version->record;
  uint64_t hash = old_key_hash(replay->front, &record->key);
  /* This is what keeps a key from having a current version in two leaves. */
  if (hash >> 48 != frame->bucket) return store_damaged(replay->store, "a key is misplaced");
  uint32_t *slot = old_find_slot(replay, record, hash);
  OldVersion *held = *slot ? old_version_at(replay, *slot - 1) : NULL;
  bool is_removal = old_frame_is_removal(frame);

  if (held && record_is_current(&held->record)) {
    if (record->seq == held->record.seq) {
      held->record.end = record->end; /* restated, so it is handed over only in its new form */
    } else if (is_removal || record_is_current(record)) {
      Reason reason = is_removal ? record->end.reason : REPLACED;
      TRY(old_end(replay, held, (Ending){reason, record->since, record->seq}));
    }
  }
  if (!record_is_current(record)) return is_removal ? TTL_OK : old_import(replay, version);
  if (held) {
    *held = *version;
    return TTL_OK;
  }
  *slot = (uint32_t)old_version_count(replay) + 1;
  return buffer_append(&replay->versions, &replay->store->host, version, sizeof *version);
}

/* Replaces a current version as the restore did. A carry's `ttl` is what seqs gain, and its
 * `live_through` is the time from which the keys' remaining lives count. */
static TtlStatus old_carry(const OldReplay *replay, OldVersion *current, const Record *carry) {
  Record *record = &current->record;
  int64_t ttl, deadline;
  if (record->kind != KIND_VALUE || record->external || carry->ttl > MAX_SEQ - record->seq ||
      record->seq + carry->ttl <= carry->seq ||
      !record_time_left(record, carry->live_through, &ttl) ||
      __builtin_add_overflow(carry->since, ttl, &deadline)) {
    return store_damaged(replay->store, "a restore does not fit its keys");
  }
  Record restored = {.key = record->key,
                     .value = record->value,
                     .since = carry->since,
                     .seq = record->seq + carry->ttl,
                     .ttl = ttl};
  restored.live_through = restored.first_live_through = ttl ? deadline - 1 : NEVER;
  TRY(old_end(replay, current, (Ending){REPLACED, restored.since, restored.seq}));
  *current = (OldVersion){restored, false, replay->position};
  return TTL_OK;
}

static TtlStatus old_carry_all(const OldReplay *replay, const Record *carry) {
  for (size_t i = 0; i < old_version_count(replay); i++) {
    OldVersion *version = old_version_at(replay, i);
    if (record_is_current(&version->record) && version->record.seq <= carry->seq)
      TRY(old_carry(replay, version, carry));
  }
  return TTL_OK;
}

TtlStatus old_replay_finish(OldReplay *replay, Slice frames) {
  TRY(old_clear_versions(replay, frames));
  int carries = 0;
  Reader reader = reader_of(frames.bytes, frames.size);
  for (OldFrame frame; old_frame_next(&reader, &frame);) {
    OldVersion version;
    TRY(old_decode(replay, &frame, &version));
    if (frame.kind < OLD_DUE) TRY(old_apply(replay, &frame, &version));
    if (frame.kind != OLD_CARRY) continue;
    if (++carries > OLD_MOST_CARRIES)
      return store_damaged(replay->store, "a leaf has too many restores");
    TRY(old_carry_all(replay, &version.record));
  }
  for (size_t i = 0; i < old_version_count(replay); i++) {
    const OldVersion *version = old_version_at(replay, i);
    if (record_is_current(&version->record)) TRY(old_import(replay, version));
  }
  replay->amendments.size = 0;
  replay->position = 0;
  return TTL_OK;
}

void old_replay_free(OldReplay *replay) {
  buffer_free(&replay->amendments, &replay->store->host);
  buffer_free(&replay->versions, &replay->store->host);
  buffer_free(&replay->slots, &replay->store->host);
}
