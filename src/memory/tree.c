/* A B+tree whose branches count the items under each child. */
#include "memory/tree.h"

#include "base/bytes.h"

#define FANOUT 48U
#define BUILT_FANOUT 42U /* leaves room, or every first insert would split a node */

typedef struct {
  TreeNode *node;
  size_t size;
} Subtree;

/* In a branch, items[i] is the least item under children[i]. */
struct TreeNode {
  uint32_t count;
  bool is_branch;
  Item items[FANOUT];
  Subtree children[];
};

static size_t tree_node_memory(bool is_branch) {
  return sizeof(TreeNode) + (is_branch ? FANOUT * sizeof(Subtree) : 0);
}

static TreeNode *tree_node_new(Tree *tree, const TtlHost *host, bool is_branch) {
  TreeNode *node = host->resize(NULL, tree_node_memory(is_branch));
  if (!node) return NULL;
  node->count = 0;
  node->is_branch = is_branch;
  tree->memory += tree_node_memory(is_branch);
  return node;
}

static void tree_node_free(Tree *tree, const TtlHost *host, TreeNode *node) {
  if (!node) return;
  for (uint32_t i = 0; node->is_branch && i < node->count; i++) {
    tree_node_free(tree, host, node->children[i].node);
  }
  tree->memory -= tree_node_memory(node->is_branch);
  host->release(node);
}

void tree_clear(Tree *tree, const TtlHost *host) {
  tree_node_free(tree, host, tree->root);
  *tree = (Tree){0};
}

static void tree_node_copy(TreeNode *to, uint32_t at, const TreeNode *from, uint32_t first) {
  uint32_t count = from->count - first;
  memmove(to->items + at, from->items + first, count * sizeof(Item));
  if (to->is_branch) memmove(to->children + at, from->children + first, count * sizeof(Subtree));
  to->count = at + count;
}

/* `span` is how many items a full node at this level holds. */
static TtlStatus build_node(Tree *tree, const TtlHost *host, TreeNode **place, const Item *items,
                            size_t count, size_t span) {
  TreeNode *node = *place = tree_node_new(tree, host, span > BUILT_FANOUT);
  if (!node) return TTL_NO_MEMORY;
  size_t step = span / BUILT_FANOUT;
  for (size_t first = 0; first < count; first += step) {
    node->items[node->count++] = items[first];
    if (!node->is_branch) continue;
    Subtree *child = &node->children[node->count - 1];
    child->size = count - first < step ? count - first : step;
    TRY(build_node(tree, host, &child->node, items + first, child->size, step));
  }
  return TTL_OK;
}

TtlStatus tree_build(Tree *tree, const TtlHost *host, const Item *sorted, size_t count) {
  size_t span = BUILT_FANOUT;
  while (span < count) span *= BUILT_FANOUT;
  tree->size = count;
  return build_node(tree, host, &tree->root, sorted, count, span);
}

static inline bool comes_before(const Item *item, const TreePlace *place) {
  int order = item_compare(&place->item, item);
  if (!order && place->tie && place->item.handle != item->handle) {
    order = place->tie(place, item->handle);
  }
  return order ? order > 0 : item->handle < place->item.handle;
}

static uint32_t count_before(const TreeNode *node, const TreePlace *place) {
  /* A binary search would wait for each cache line in turn. */
  for (uint32_t i = 0; i < FANOUT; i += 2) __builtin_prefetch(&node->items[i]);
  uint32_t low = 0, high = node->count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (comes_before(&node->items[middle], place)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static uint32_t child_for(const TreeNode *branch, const TreePlace *place) {
  uint32_t before = count_before(branch, place);
  bool starts_here = before < branch->count && branch->items[before].handle == place->item.handle;
  return starts_here || !before ? before : before - 1;
}

static TtlStatus split_child(Tree *tree, const TtlHost *host, TreeNode *branch, uint32_t at) {
  TreeNode *left = branch->children[at].node;
  TreeNode *right = tree_node_new(tree, host, left->is_branch);
  if (!right) return TTL_NO_MEMORY;
  tree_node_copy(right, 0, left, FANOUT / 2);
  left->count = FANOUT / 2;
  size_t moved = 0;
  for (uint32_t i = 0; i < right->count; i++) {
    moved += right->is_branch ? right->children[i].size : 1;
  }
  tree_node_copy(branch, at + 2, branch, at + 1);
  branch->items[at + 1] = right->items[0];
  branch->children[at + 1] = (Subtree){right, moved};
  branch->children[at].size -= moved;
  return TTL_OK;
}

TtlStatus tree_insert(Tree *tree, const TtlHost *host, const TreePlace *place) {
  if (tree->root->count == FANOUT) {
    TreeNode *root = tree_node_new(tree, host, true);
    if (!root) return TTL_NO_MEMORY;
    root->count = 1;
    root->items[0] = tree->root->items[0];
    root->children[0] = (Subtree){tree->root, tree->size};
    tree->root = root;
  }
  TreeNode *node = tree->root;
  while (node->is_branch) {
    uint32_t before = count_before(node, place), at = before ? before - 1 : 0;
    if (node->children[at].node->count == FANOUT) {
      TRY(split_child(tree, host, node, at));
      at += comes_before(&node->items[at + 1], place);
    }
    if (!before) node->items[0] = place->item;
    node->children[at].size++;
    node = node->children[at].node;
  }
  uint32_t at = count_before(node, place);
  tree_node_copy(node, at + 1, node, at);
  node->items[at] = place->item;
  tree->size++;
  return TTL_OK;
}

static void remove_under(Tree *tree, const TtlHost *host, TreeNode *node, const TreePlace *place) {
  uint32_t at = node->is_branch ? child_for(node, place) : count_before(node, place);
  if (node->is_branch) {
    Subtree *child = &node->children[at];
    remove_under(tree, host, child->node, place);
    if (--child->size) {
      node->items[at] = child->node->items[0];
      return;
    }
    tree_node_free(tree, host, child->node);
  }
  tree_node_copy(node, at, node, at + 1);
}

void tree_remove(Tree *tree, const TtlHost *host, const TreePlace *place) {
  remove_under(tree, host, tree->root, place);
  tree->size--;
  while (tree->root->is_branch && tree->root->count == 1) {
    TreeNode *old = tree->root;
    tree->root = old->children[0].node;
    old->count = 0;
    tree_node_free(tree, host, old);
  }
}

size_t tree_rank(const Tree *tree, const TreePlace *place) {
  size_t rank = 0;
  const TreeNode *node = tree->root;
  while (node->is_branch) {
    uint32_t before = count_before(node, place);
    if (!before) return rank;
    for (uint32_t i = 0; i < before - 1; i++) rank += node->children[i].size;
    node = node->children[before - 1].node;
  }
  return rank + count_before(node, place);
}

const Item *tree_at(const Tree *tree, size_t rank, size_t *run) {
  TTL_ASSERT(rank < tree->size);
  const TreeNode *node = tree->root;
  while (node->is_branch) {
    const Subtree *child = node->children;
    for (; rank >= child->size; child++) rank -= child->size;
    node = child->node;
  }
  if (run) *run = node->count - rank;
  return &node->items[rank];
}
