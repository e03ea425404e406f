#include "apply.h"

#include "index.h"
#include "retention.h"

static TtlStatus add_closed(TtlStore *store, const Record *closed, uint64_t hash, bool keep) {
  if (closed->kind == KIND_CLAIM || !covers(&store->past, bucket_of(hash))) return TTL_OK;
  return keep || retention_keeps(store, closed) ? cache_add(&store->cache, closed, hash, false)
                                                : TTL_OK;
}

static TtlStatus remove_earlier_statement(TtlStore *store, const Record *record, const Key *key) {
  if (!covers(&store->past, bucket_of(key->hash))) return TTL_OK;
  Entry old;
  TRY(timeline_find(&store->cache, key, record->kind, record->since, record->seq, &old, NULL));
  if (!old.handle || old.record.seq != record->seq) return TTL_OK;
  return cache_remove(&store->cache, &old, key->hash);
}

TtlStatus apply_record(TtlStore *store, const Record *record, uint64_t hash, bool is_foreign) {
  if (!covers(&store->present, bucket_of(hash))) return TTL_OK;
  Key key = {record->key, hash};
  Entry head;
  bool has_head = cache_find(&store->cache, &key, record_lane(record), &head);
  Effect effect = has_head ? record_effect(record, &head.record) : LEAVES_HEAD;

  if (effect != LEAVES_HEAD) TRY(cache_remove(&store->cache, &head, hash));
  if (effect == CLOSES_HEAD) {
    head.record.end = record_as_ending(record);
    TRY(add_closed(store, &head.record, hash, is_foreign));
  }
  if (record->amended && effect != RESTATES_HEAD)
    TRY(remove_earlier_statement(store, record, &key));

  if (record_is_removal(record)) return TTL_OK;
  if (record_is_head(record)) return cache_add(&store->cache, record, hash, !is_foreign);
  return add_closed(store, record, hash, is_foreign);
}
