/*
 * A counted B+tree of handles: it finds the rank of any place and the item of any rank.
 *
 * Items go by 128 bits kept in the tree, then by the caller's tie-break, then by handle.
 */
#ifndef TTL_TREE_H
#define TTL_TREE_H

#include "base/sort.h"
#include "memory/slab.h"

/* A place in the order. `tie`, which may be NULL, compares the place with an item's record. */
typedef struct TreePlace {
  Item item;
  int (*tie)(const struct TreePlace *place, Handle other);
} TreePlace;

typedef struct TreeNode TreeNode;

/* Empty when zeroed. */
typedef struct {
  TreeNode *root;
  size_t size, memory;
} Tree;

void tree_clear(Tree *tree, const TtlHost *host);
/* After either of these fails, the tree is only fit to be cleared. */
TtlStatus tree_build(Tree *tree, const TtlHost *host, const Item *sorted, size_t count);
TtlStatus tree_insert(Tree *tree, const TtlHost *host, const TreePlace *place);
/* The item must be there. Nodes are freed when empty, and never merged. */
void tree_remove(Tree *tree, const TtlHost *host, const TreePlace *place);

/* How many items come before the place. */
size_t tree_rank(const Tree *tree, const TreePlace *place);
/* The item of that rank, and in `run` how many follow in the same array, itself included. */
const Item *tree_at(const Tree *tree, size_t rank, size_t *run);

#endif
