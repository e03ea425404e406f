#include "fold.h"

/* A hash table whose slots point at frames. */
typedef struct {
  uint64_t hash;
  const uint8_t *frame; /* NULL in a slot never used */
  bool open;
} FoldSlot;

typedef struct {
  FoldSlot *slots;
  size_t mask;
} FoldTable;

typedef struct {
  TtlStore *store;
  const uint8_t *end;
  FoldTable heads;      /* by key and lane */
  FoldTable amendments; /* by seq: the last statement of each amended version */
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
    *amendment_slot(fold, record.seq) = (FoldSlot){(uint64_t)record.seq, frame.start, false};
  }
  return TTL_OK;
}

static TtlStatus visit_if_final(const Fold *fold, const Record *record, const Frame *frame,
                                uint64_t hash) {
  if (record->kind == KIND_CLAIM && !record_is_head(record)) return TTL_OK;
  const uint8_t *last = fold->amendments.slots ? amendment_slot(fold, record->seq)->frame : NULL;
  return last && last != frame->start ? TTL_OK : fold->visit(fold->state, record, frame, hash);
}

/* Reads again a frame that has already passed every check. */
static void reread(const Fold *fold, const FoldSlot *slot, Frame *frame, Record *record) {
  Reader reader = {slot->frame, fold->end, false};
  *frame = (Frame){0};
  frame_next(&reader, frame);
  (void)record_decode(frame->record, frame->record_size, record);
}

static TtlStatus fold_frame(Fold *fold, const Frame *frame) {
  Record record, head = {0};
  Frame head_frame;
  TRY(frame_decode(fold->store, frame, &record));
  if (record.kind == KIND_DUE) return TTL_OK;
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
  Effect effect = slot->open ? record_effect(&record, &head) : LEAVES_HEAD;
  if (effect != LEAVES_HEAD) slot->open = false;
  if (effect == CLOSES_HEAD) {
    head.end = record_as_ending(&record);
    TRY(visit_if_final(fold, &head, &head_frame, hash));
  }
  if (record_is_removal(&record)) return TTL_OK;
  if (!record_is_head(&record)) return visit_if_final(fold, &record, frame, hash);
  *slot = (FoldSlot){hash, frame->start, true};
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
    const FoldSlot *slot = &fold->heads.slots[at];
    Record head;
    if (!slot->open) continue;
    reread(fold, slot, &frame, &head);
    TRY(fold->visit(fold->state, &head, &frame, slot->hash));
  }
  return TTL_OK;
}

TtlStatus fold_batch(TtlStore *store, const Batch *batch, VersionVisitor *visit, void *state) {
  Fold fold = {.store = store, .visit = visit, .state = state};
  TtlStatus status = run_fold(&fold, batch);
  store->host.release(fold.heads.slots);
  store->host.release(fold.amendments.slots);
  return status;
}
