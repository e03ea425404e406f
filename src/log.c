#include "log.h"

#include "apply.h"
#include "catalog.h"
#include "compact.h"
#include "dues.h"
#include "load.h"
#include "retention.h"
#include "rows.h"
#include "run.h"

/* A larger value is not copied down the trie or kept in memory. */
#define INLINE_VALUE_BYTES 2000
/* An operation that emits more goes straight to the trie, and other connections start afresh. */
#define LARGEST_ROW_BYTES ((size_t)8 * TTL_NODE_BYTES)
/* One that emits this much is flushed as it goes. */
#define LARGEST_TAIL_BYTES ((size_t)512 * TTL_NODE_BYTES)
#define ROW_HEADER_BYTES (8 + 1 + MAX_LEDGER_BYTES)

TtlStatus log_tag_position(TtlStore *store) {
  Buffer *tags = &store->tail.tags;
  TRY(buffer_reserve(tags, &store->host, sizeof store->state.position.sum));
  put_fixed(tags->data + tags->size, store->state.position.sum);
  tags->size += TAG_BYTES;
  return TTL_OK;
}

static TtlStatus append_row(TtlStore *store, uint8_t flags, size_t frame_bytes) {
  Tail *tail = &store->tail;
  Position *position = &store->state.position;
  TRY(buffer_reserve(&tail->row, &store->host, ROW_HEADER_BYTES + frame_bytes));
  /* So that tagging cannot fail once the row is written. */
  TRY(buffer_reserve(&tail->tags, &store->host, sizeof position->sum));
  uint8_t *out = put_fixed(tail->row.data, position->sum);
  *out++ = flags;
  out = ledger_put(out, &store->state.ledger);
  size_t header_bytes = (size_t)(out - tail->row.data);
  if (frame_bytes) memcpy(out, tail->batch.frames.data + tail->written, frame_bytes);
  TRY(rows_put(store, ROW_LOG + position->row + 1, tail->row.data, header_bytes + frame_bytes,
               &position->sum));
  position->row++;
  tail->written += frame_bytes;
  tail->batch.weight += (int64_t)header_bytes;
  store->state.step++;
  return log_tag_position(store);
}

void log_start_tail(TtlStore *store, int64_t run) {
  Tail *tail = &store->tail;
  if (tail->batch.frames.capacity > LARGEST_ROW_BYTES) batch_free(store, &tail->batch);
  tail->batch.frames.size = tail->written = tail->tags.size = 0;
  tail->batch.weight = 0;
  tail->run = run;
}

TtlStatus log_create(TtlStore *store) {
  store_detach(store);
  dues_forget(store);
  log_start_tail(store, 0);
  store->host.randomize(&store->cache.secret, sizeof store->cache.secret);
  /* The chain starts at random, so that no other store's rows can be taken for these. */
  store->state.position = (Position){0};
  store->host.randomize(&store->state.position.sum, sizeof store->state.position.sum);
  TRY(catalog_write(store));
  TRY(rows_erase(store, INT64_MIN, ROW_CATALOG - 1));
  TRY(rows_erase(store, ROW_ROOT, INT64_MAX));
  TRY(root_write(store, &(Root){.node = node_new(), .dealt = 1}));
  TRY(rows_put(store, ROW_DUES, (const uint8_t *)"", 0, NULL));
  TRY(append_row(store, ROW_REREAD, 0));
  store->attached = true;
  store->stale = false;
  return TTL_OK;
}

TtlStatus log_emit(TtlStore *store, const Record *record, uint64_t hash, int64_t freed) {
  Ledger *ledger = &store->state.ledger;
  Census before = store->cache.census;
  store->state.step++;
  if (record_has_key(record)) TRY(apply_record(store, record, hash, false));
  if (store_is_limited(store)) {
    ledger->keys += store->cache.census.heads - before.heads;
    ledger->bytes += store->cache.census.head_bytes - before.head_bytes;
  }
  if (!store->durable) return TTL_OK;

  TRY(batch_add_record(store, &store->tail.batch, record, bucket_of(hash), freed));
  dues_note(store, record, bucket_of(hash));
  if (record_is_head(record)) ledger->due = earlier(ledger->due, record->last);
  ledger->swept = false;
  return store->tail.batch.frames.size > LARGEST_TAIL_BYTES ? log_flush(store) : TTL_OK;
}

/* Frees the row of a head that is about to close, unless it will still be needed. Compaction would
 * find it too, but only now can the value that replaces it have its pages. */
static TtlStatus erase_large_value(TtlStore *store, Record head, const Record *closer) {
  head.end = record_as_ending(closer);
  return retention_keeps(store, &head) ? TTL_OK : rows_erase_value(store, &head);
}

static TtlStatus put_large_value(TtlStore *store, const Record *record, uint64_t hash) {
  Key key = {record->key, hash};
  Entry head;
  TRY(load_key(store, &key, PRESENT_ONLY));
  if (record_is_head(record) && cache_find(&store->cache, &key, KIND_VALUE, &head)) {
    TRY(erase_large_value(store, head.record, record));
  }
  return rows_put(store, value_row(record), record->value.bytes, record->value.size, NULL);
}

TtlStatus log_emit_new(TtlStore *store, Record *record, uint64_t hash) {
  record->seq = ++store->state.ledger.seq;
  record->external = store->durable && record->value.size > INLINE_VALUE_BYTES;
  if (record->external) TRY(put_large_value(store, record, hash));
  return log_emit(store, record, hash, 0);
}

TtlStatus log_emit_removal(TtlStore *store, const Record *head, uint64_t hash, Reason reason,
                           int64_t time) {
  Record removal = {.kind = head->kind == KIND_CLAIM ? KIND_RELEASE : KIND_REMOVAL,
                    .key = head->key,
                    .since = time,
                    .seq = ++store->state.ledger.seq,
                    .last = NEVER,
                    .end.reason = reason};
  if (head->external) TRY(erase_large_value(store, *head, &removal));
  return log_emit(store, &removal, hash, head->external ? 0 : (int64_t)head->value.size);
}

/* Rows are erased before any are written, so that the host can reuse their pages at once. */
static TtlStatus deal_tail(TtlStore *store, bool as_run, bool thorough) {
  Root root;
  TRY(root_read(store, &root));
  root.dealt = store->state.position.row;
  TRY(rows_erase(store, ROW_LOG, ROW_LOG + root.dealt - 1));
  if (as_run) TRY(run_add(store, &root));
  TRY(dues_save(store));
  TRY(compact_push(store, &root.node, &store->tail.batch, as_run ? root.runs - 1 : NO_RUN,
                   thorough));
  if (!as_run) TRY(runs_erase(store, &root));
  log_start_tail(store, root.runs);
  TRY(log_tag_position(store));
  return root_write(store, &root);
}

static TtlStatus flush_tail(TtlStore *store, bool thorough) {
  Tail *tail = &store->tail;
  bool catalog_changed = tail->catalog_changed;
  tail->catalog_changed = false;
  if (!store->durable) return TTL_OK;
  if (catalog_changed) TRY(catalog_write(store));

  size_t unwritten = tail->batch.frames.size - tail->written;
  /* A run would outlast a sweep with values that it has removed. */
  bool as_run = unwritten <= LARGEST_ROW_BYTES && (!thorough || store->state.ledger.swept);
  bool deal = thorough || !as_run || tail->batch.weight >= TTL_NODE_BYTES;
  store->state.ledger.swept |= thorough;
  TRY(append_row(store, catalog_changed ? ROW_REREAD : 0, deal ? 0 : unwritten));
  return deal ? deal_tail(store, as_run, thorough) : TTL_OK;
}

TtlStatus log_flush(TtlStore *store) {
  return flush_tail(store, false);
}

TtlStatus log_flush_thoroughly(TtlStore *store) {
  return flush_tail(store, true);
}
