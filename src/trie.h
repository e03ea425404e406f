/* Reading the trie: all that storage says about some buckets, one leaf at a time. */
#ifndef TTL_TRIE_H
#define TTL_TRIE_H

#include "node.h"

typedef struct TrieWalk {
  Span wanted;          /* one bucket, or the span of a node */
  bool with_archive;    /* without it, the closed records seen are not all there are */
  bool narrow;          /* visits no more of a leaf than is wanted */
  const Coverage *skip; /* leaves out what this covers; may be NULL */
  /* Gets all the records of one leaf's span, oldest first, wherever they wait on the way to it. */
  TtlStatus (*visit)(struct TrieWalk *walk, Span span, const Batch *records);
  int64_t rows; /* counts those of the nodes visited, apart from slices */
} TrieWalk;

TtlStatus trie_walk(TtlStore *store, TrieWalk *walk);

#endif
