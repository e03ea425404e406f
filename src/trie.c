#include "trie.h"

static TtlStatus walk_node(TtlStore *store, TrieWalk *walk, const Node *node, Span span,
                           const Batch *newer);

static TtlStatus walk_leaf(TtlStore *store, TrieWalk *walk, const Node *leaf, Span span,
                           const Batch *newer) {
  Batch records = {0};
  Dealer dealer = dealer_to_one(span, &records);
  if (walk->narrow) dealer.wanted = walk->wanted;
  TtlStatus status = walk->with_archive ? node_read_log(store, leaf, ARCHIVE, &dealer) : TTL_OK;
  if (!status) status = node_read_log(store, leaf, RECENT, &dealer);
  if (!status) status = deal_frames(store, &dealer, newer);
  if (!status) status = walk->visit(walk, dealer.wanted, &records);
  batch_free(store, &records);
  return status;
}

static TtlStatus walk_branch(TtlStore *store, TrieWalk *walk, const Node *branch, Span span,
                             const Batch *newer) {
  Node children[CHILDREN];
  TRY(directory_read(store, span, children));
  Batch parts[CHILDREN] = {0};
  Dealer dealer = dealer_to_children(span, parts);
  if (walk->wanted.count < span.count) {
    dealer.wanted = child_span(span, (walk->wanted.first - span.first) / (span.count / CHILDREN));
  }
  TtlStatus status = node_read_log(store, branch, RECENT, &dealer);
  if (!status) status = deal_frames(store, &dealer, newer);
  for (uint32_t i = 0; !status && i < CHILDREN; i++) {
    if (!span_has(dealer.wanted, child_span(span, i).first)) continue;
    status = walk_node(store, walk, &children[i], child_span(span, i), &parts[i]);
  }
  batches_free(store, parts);
  return status;
}

static TtlStatus walk_node(TtlStore *store, TrieWalk *walk, const Node *node, Span span,
                           const Batch *newer) {
  if (walk->skip && covers_span(walk->skip, span)) return TTL_OK;
  walk->rows +=
      node->is_branch + node->logs[RECENT].chunks - node->slices + node->logs[ARCHIVE].chunks;
  return (node->is_branch ? walk_branch : walk_leaf)(store, walk, node, span, newer);
}

TtlStatus trie_walk(TtlStore *store, TrieWalk *walk) {
  Root root = {.node = node_new()};
  if (ttl_is_stored(store)) TRY(root_read(store, &root));
  return walk_node(store, walk, &root.node, ALL_BUCKETS, &store->tail.batch);
}
