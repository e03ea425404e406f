#include "load.h"

#include "fold.h"
#include "retention.h"
#include "transaction.h"
#include "trie.h"

/* A connection for one request wants a key or two, and not their neighbours. */
#define NARROW_LOADS 3
/* Sibling leaves share most of their path, so from this many loads on they are loaded together. */
#define LOADS_BEFORE_WIDENING 32

typedef struct {
  TrieWalk walk;
  TtlStore *store;
  bool half_done;
} Load;

static TtlStatus install_version(void *state, const Record *record, const Frame *frame,
                                 uint64_t hash) {
  const Load *load = state;
  TtlStore *store = load->store;
  (void)frame;
  bool wanted = record_is_head(record)
                    ? !covers(&store->present, bucket_of(hash))
                    : load->walk.with_archive && !covers(&store->past, bucket_of(hash)) &&
                          retention_keeps(store, record);
  return wanted ? cache_load(&store->cache, record, hash) : TTL_OK;
}

static TtlStatus install_leaf(TrieWalk *walk, Span span, const Batch *records) {
  Load *load = (Load *)walk;
  TtlStore *store = load->store;
  load->half_done = true;
  TRY(fold_batch(store, records, install_version, load));
  load->half_done = false;
  cover_span(&store->present, span);
  if (walk->with_archive) cover_span(&store->past, span);
  store->leaf_buckets = span.count;
  return TTL_OK;
}

static TtlStatus load_walking(TtlStore *store, Span wanted, Depth depth, bool narrow) {
  Load load = {.walk = {.wanted = wanted,
                        .with_archive = depth == WITH_PAST,
                        .narrow = narrow,
                        .skip = coverage_for(store, depth),
                        .visit = install_leaf},
               .store = store};
  /* Which closed records are loaded depends on the clock, so rolling that back must drop them. */
  if (depth == WITH_PAST && transaction_has_written(store)) store->state.step++;
  store->loaded_step = store->state.step;
  TtlStatus status = trie_walk(store, &load.walk);
  if (load.half_done) store_detach(store);
  return status;
}

TtlStatus load_span(TtlStore *store, Span wanted, Depth depth) {
  return load_walking(store, wanted, depth, false);
}

TtlStatus load_around(TtlStore *store, uint32_t bucket, Depth depth) {
  uint32_t count = 1;
  bool widen = ++store->loads > LOADS_BEFORE_WIDENING && depth == PRESENT_ONLY;
  if (widen && store->leaf_buckets && store->leaf_buckets < BUCKETS)
    count = store->leaf_buckets * CHILDREN;
  /* Under a limit, the rest of the leaf is the sample to evict from. */
  bool narrow = store->loads <= NARROW_LOADS && !store_is_limited(store);
  return load_walking(store, (Span){bucket - bucket % count, count}, depth, narrow);
}
