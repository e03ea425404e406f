#include "fold.h"

/* A hash table whose slots point at frames. */
typedef struct {
  uint64_t hash;
  const uint8_t *frame; /* NULL in a slot never used */
  bool open;
  uint32_t carries; /* how many had passed when the head last caught up with them */
} FoldSlot;

typedef struct {
  Record record;
  const uint8_t *frame;
} Carry;

typedef struct {
  FoldSlot *slots;
  size_t mask;
} FoldTable;

typedef struct {
  TtlStore *store;
  const uint8_t *end;
  FoldTable heads;      /* by key and lane */
  FoldTable amendments; /* by seq: the last statement of each amended version */
  Buffer carries;       /* those passed so far */
  VersionVisitor *visit;
  void *state;
} Fold;

static TtlStatus fold_table_new(TtlStore *store, FoldTable *table, size_t count) {
  if (!count) return TTL_OK;
  size_t size = 8;
  while (size < count + count / 2) size *= 2;
  *table = (FoldTable){allocate_zeroed(&store->host, size * sizeof(FoldSlot)), size - 1};
  return table->slots ? TTL_OK : TTL_NO_MEMORY;
}

static FoldSlot *amendment_slot(const Fold *fold, int64_t seq) {
  TtlValue number = integer_value(seq);
  for (size_t at = (size_t)key_hash(&fold->store->cache.secret, &number);; at++) {
    FoldSlot *slot = &fold->amendments.slots[at & fold->amendments.mask];
    if (!slot->frame || slot->hash == (uint64_t)seq) return slot;
  }
}

static TtlStatus find_amendments(Fold *fold, const Batch *batch) {
  Reader reader = batch_reader(batch);
  for (Frame frame; frame_next(&reader, &frame);) {
    Record record;
    if (!record_is_amended(frame.record)) continue;
    TRY(frame_decode(fold->store, &frame, &record));
    *amendment_slot(fold, record.seq) =
        (FoldSlot){.hash = (uint64_t)record.seq, .frame = frame.start};
  }
  return TTL_OK;
}

static TtlStatus visit_if_final(const Fold *fold, const Record *record, const Frame *frame,
                                uint64_t hash) {
  if (record->kind == KIND_CLAIM && !record_is_head(record)) return TTL_OK;
  const uint8_t *last = fold->amendments.slots ? amendment_slot(fold, record->seq)->frame : NULL;
  return last && last != frame->start ? TTL_OK : fold->visit(fold->state, record, NULL, hash);
}

/* Reads again a frame that has already passed every check. */
static void reread(const Fold *fold, const FoldSlot *slot, Frame *frame, Record *record) {
  Reader reader = {slot->frame, fold->end, false};
  *frame = (Frame){0};
  frame_next(&reader, frame);
  record_read(frame->record, frame->record_size, record);
}

static uint32_t carries_passed(const Fold *fold) {
  return (uint32_t)(fold->carries.size / sizeof(Carry));
}

/* Makes a head that was just reread into what the carries since have made of it, and visits the
 * versions that they have closed since it was last here. */
static TtlStatus catch_up_head(Fold *fold, FoldSlot *slot, const Frame *frame, Record *head) {
  for (uint32_t i = 0; i < carries_passed(fold); i++) {
    const Carry *passed = (const Carry *)(void *)fold->carries.data + i;
    const Record *carry = &passed->record;
    if (passed->frame < slot->frame || head->seq > carry->seq) continue;
    int64_t ttl, deadline;
    if (head->kind != KIND_VALUE || head->external || carry->ttl > MAX_SEQ - head->seq ||
        !record_time_left(head, carry->last, &ttl) ||
        __builtin_add_overflow(carry->since, ttl, &deadline)) {
      return store_damaged(fold->store, "a restore does not fit its keys");
    }
    head->end = (Ending){REPLACED, carry->since, head->seq + carry->ttl};
    if (i >= slot->carries) TRY(visit_if_final(fold, head, frame, slot->hash));
    head->since = carry->since;
    head->seq = head->end.seq;
    head->ttl = ttl;
    head->last = head->first_last = ttl ? deadline - 1 : NEVER;
    head->renewed_seq = 0;
    head->amended = false;
    head->end = (Ending){OPEN, 0, 0};
  }
  slot->carries = carries_passed(fold);
  return TTL_OK;
}

static TtlStatus fold_frame(Fold *fold, const Frame *frame) {
  Record record, head = {0};
  Frame head_frame;
  TRY(frame_decode(fold->store, frame, &record));
  if (record.kind == KIND_DUE) return TTL_OK;
  if (record.kind == KIND_CARRY) {
    return buffer_append(&fold->carries, &fold->store->host, &(Carry){record, frame->start},
                         sizeof(Carry));
  }
  uint64_t hash = key_hash(&fold->store->cache.secret, &record.key);
  if (bucket_of(hash) != frame->bucket) return store_damaged(fold->store, "a key is misplaced");

  FoldSlot *slot;
  for (size_t at = (size_t)hash;; at++) {
    slot = &fold->heads.slots[at & fold->heads.mask];
    if (!slot->frame) break;
    if (slot->hash != hash) continue;
    reread(fold, slot, &head_frame, &head);
    if (head.kind == record_lane(&record) && value_equal(&head.key, &record.key)) break;
  }
  if (slot->open) TRY(catch_up_head(fold, slot, &head_frame, &head));
  Effect effect = slot->open ? record_effect(&record, &head) : LEAVES_HEAD;
  if (effect != LEAVES_HEAD) slot->open = false;
  if (effect == CLOSES_HEAD) {
    head.end = record_as_ending(&record);
    TRY(visit_if_final(fold, &head, &head_frame, hash));
  }
  if (record_is_removal(&record)) return TTL_OK;
  if (!record_is_head(&record)) return visit_if_final(fold, &record, frame, hash);
  *slot = (FoldSlot){hash, frame->start, true, 0};
  return TTL_OK;
}

static TtlStatus run_fold(Fold *fold, const Batch *batch) {
  size_t frames = 0, amended = 0;
  Reader reader = batch_reader(batch);
  Frame frame;
  for (; frame_next(&reader, &frame); frames++) amended += record_is_amended(frame.record);
  if (!frames) return TTL_OK;
  fold->end = reader.end;
  TRY(fold_table_new(fold->store, &fold->heads, frames));
  TRY(fold_table_new(fold->store, &fold->amendments, amended));
  if (amended) TRY(find_amendments(fold, batch));

  for (reader = batch_reader(batch); frame_next(&reader, &frame);) TRY(fold_frame(fold, &frame));
  for (size_t at = 0; at <= fold->heads.mask; at++) {
    FoldSlot *slot = &fold->heads.slots[at];
    Record head;
    if (!slot->open) continue;
    reread(fold, slot, &frame, &head);
    int64_t stated_seq = head.seq;
    TRY(catch_up_head(fold, slot, &frame, &head));
    TRY(fold->visit(fold->state, &head, head.seq == stated_seq ? &frame : NULL, slot->hash));
  }
  return TTL_OK;
}

TtlStatus fold_batch(TtlStore *store, const Batch *batch, VersionVisitor *visit, void *state) {
  Fold fold = {.store = store, .visit = visit, .state = state};
  TtlStatus status = run_fold(&fold, batch);
  store->host.release(fold.heads.slots);
  store->host.release(fold.amendments.slots);
  buffer_free(&fold.carries, &store->host);
  return status;
}
