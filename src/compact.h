/*
 * Compaction: moving the tail down the trie and rewriting leaves.
 *
 * Each pass deals the tail to the root's children, then deals the heaviest of them, and so on down
 * one path. That moves as much out of each level as came in, in a step of bounded size. It also
 * means that a leaf is only ever rewritten when nothing about its keys is waiting above it.
 */
#ifndef TTL_COMPACT_H
#define TTL_COMPACT_H

#include "node.h"

/* Changes `root`, which the caller writes. `run` is the one that holds the tail; with NO_RUN, no
 * node is left needing any. With `thorough` it takes every path, and leaves nothing that retention
 * does not need. */
TtlStatus compact_push(TtlStore *store, Node *root, const Batch *tail, int64_t run, bool thorough);

#endif
