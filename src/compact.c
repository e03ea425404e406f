#include "compact.h"

#include "fold.h"
#include "retention.h"
#include "rows.h"

/* A branch waits for this much, as larger chunks waste fewer pages. Each one is read on opening. */
#define BRANCH_BYTES (5 * TTL_NODE_BYTES / 2)
/* A past read loads its leaf's whole archive, but more leaves make a count dearer. */
#define ARCHIVE_BYTES (8 * TTL_NODE_BYTES)

typedef struct {
  TtlStore *store;
  bool thorough;
  int64_t run;
  int64_t rewrite_budget; /* bytes; leaves fill together, and must not all be rewritten at once */
} Pass;

static TtlStatus push_into(Pass *pass, Node *node, Span span, const Batch *incoming, bool deal);

static TtlStatus append_incoming(const Pass *pass, Node *node, Span span, const Batch *incoming) {
  if (pass->run == NO_RUN || !is_child_of_root(span))
    return node_append(pass->store, node, span, RECENT, incoming);
  node_add_slice(node, pass->run, incoming);
  return TTL_OK;
}

/* A slice keeps every later run from being erased, which a small leaf is not worth. */
static bool must_give_up_slices(const Pass *pass, const Node *node) {
  int64_t worth =
      node->is_branch ? MOST_RUNS_HELD : 4 + 32 * node->logs[RECENT].bytes / TTL_NODE_BYTES;
  return node->slices &&
         (pass->run == NO_RUN || pass->run - node->first_run >= earlier(worth, MOST_RUNS_HELD));
}

/* ---- Leaves ---- */

typedef struct {
  TtlStore *store;
  bool has_archive; /* the archive is part of the input */
  Batch kept[LOGS];
  Node *leaf;
} Rewrite;

static TtlStatus sift_version(void *state, const Record *record, const Frame *frame,
                              uint64_t hash) {
  Rewrite *rewrite = state;
  TtlStore *store = rewrite->store;
  if (frame) return batch_add_frame(store, &rewrite->kept[RECENT], frame);
  if (record_is_head(record))
    return batch_add_record(store, &rewrite->kept[RECENT], record, bucket_of(hash), 0);
  /* An amendment must outlast the earlier statement that may be in the archive. */
  bool is_needed = retention_keeps(store, record);
  if (is_needed || (record->amended && !rewrite->has_archive)) {
    Node *leaf = rewrite->leaf;
    if (!is_needed || closed_due(record) >= retention_limit(store)) {
      leaf->archive_due = earlier(leaf->archive_due, closed_due(record));
    } else if (!leaf->held_since) {
      leaf->held_since = store->state.catalog.backup_drops + 1;
    }
    return batch_add_record(store, &rewrite->kept[ARCHIVE], record, bucket_of(hash), 0);
  }
  return rows_erase_value(store, record);
}

/* Moves a log out of storage. */
static TtlStatus take_log(TtlStore *store, Node *node, LogId id, const Dealer *dealer) {
  TRY(node_read_log(store, node, id, dealer));
  return node_erase_log(store, node, dealer->span, id);
}

static void mark_rewritten(Log *log) {
  log->base_bytes = log->bytes;
  log->base_weight = log->weight;
}

static TtlStatus place_leaf(TtlStore *store, Node *leaf, Span span, const Batch *heads,
                            const Batch *closed);

static TtlStatus split_leaf(TtlStore *store, Node *leaf, Span span, const Batch *heads,
                            const Batch *closed) {
  Batch parts[LOGS][CHILDREN] = {0};
  Dealer to_recent = dealer_to_children(span, parts[RECENT]);
  Dealer to_archive = dealer_to_children(span, parts[ARCHIVE]);
  Node children[CHILDREN];
  TtlStatus status = take_log(store, leaf, ARCHIVE, &to_archive);
  if (!status) status = deal_frames(store, &to_archive, closed);
  if (!status) status = deal_frames(store, &to_recent, heads);
  for (uint32_t i = 0; !status && i < CHILDREN; i++) {
    children[i] = (Node){.archive_due = leaf->archive_due, .held_since = leaf->held_since};
    status =
        place_leaf(store, &children[i], child_span(span, i), &parts[RECENT][i], &parts[ARCHIVE][i]);
  }
  batches_free(store, parts[RECENT]);
  batches_free(store, parts[ARCHIVE]);
  *leaf = node_new();
  leaf->is_branch = true;
  return status ? status : directory_write(store, span, children);
}

/* Fills a leaf whose recent log is empty. */
static TtlStatus place_leaf(TtlStore *store, Node *leaf, Span span, const Batch *heads,
                            const Batch *closed) {
  Log *archive = &leaf->logs[ARCHIVE];
  bool too_large = heads->frames.size > TTL_NODE_BYTES ||
                   archive->bytes + (int64_t)closed->frames.size > ARCHIVE_BYTES;
  if (too_large && span.count > 1) return split_leaf(store, leaf, span, heads, closed);
  bool new_archive = !archive->chunks;
  TRY(node_append(store, leaf, span, RECENT, heads));
  TRY(node_append(store, leaf, span, ARCHIVE, closed));
  mark_rewritten(&leaf->logs[RECENT]);
  if (new_archive) mark_rewritten(archive);
  return TTL_OK;
}

static TtlStatus rewrite_leaf(Pass *pass, Node *leaf, Span span, const Batch *incoming,
                              bool with_archive) {
  TtlStore *store = pass->store;
  Batch input = {0};
  Dealer dealer = dealer_to_one(span, &input);
  Rewrite rewrite = {
      .store = store, .has_archive = with_archive || !leaf->logs[ARCHIVE].chunks, .leaf = leaf};
  if (rewrite.has_archive) {
    leaf->archive_due = NEVER;
    leaf->held_since = 0;
  }
  TtlStatus status = with_archive ? take_log(store, leaf, ARCHIVE, &dealer) : TTL_OK;
  if (!status) status = take_log(store, leaf, RECENT, &dealer);
  if (!status) status = deal_frames(store, &dealer, incoming);
  if (!status) status = fold_batch(store, &input, sift_version, &rewrite);
  /* Carries can make far more of it than there was. */
  pass->rewrite_budget -=
      later((int64_t)input.frames.size, (int64_t)rewrite.kept[ARCHIVE].frames.size);
  batch_free(store, &input);
  if (!status)
    status = place_leaf(store, leaf, span, &rewrite.kept[RECENT], &rewrite.kept[ARCHIVE]);
  batch_free(store, &rewrite.kept[RECENT]);
  batch_free(store, &rewrite.kept[ARCHIVE]);
  return status;
}

/* Whether a log with `incoming` would be over `factor` times what its last rewrite left. */
static bool has_grown(const Log *log, const Batch *incoming, int64_t factor) {
  return log->bytes + (int64_t)incoming->frames.size > log->base_bytes * factor ||
         log->weight + incoming->weight > log->base_weight * factor;
}

static bool archive_has_garbage(const TtlStore *store, const Node *leaf) {
  bool released = leaf->held_since && leaf->held_since <= store->state.catalog.backup_drops;
  return released || leaf->archive_due < retention_limit(store);
}

/* All growth is taken for garbage, and a leaf is rewritten when that is half of it. In a store of
 * only 16 leaves the recent logs are small, and time is dearer than their space. */
static int64_t growth_allowed(const Pass *pass, Span span, LogId id) {
  if (pass->thorough) return 1;
  if (pass->rewrite_budget <= 0) return 5;
  return is_child_of_root(span) && id == RECENT ? 3 : 2;
}

static TtlStatus push_into_leaf(Pass *pass, Node *leaf, Span span, const Batch *incoming) {
  const Log *recent = &leaf->logs[RECENT], *archive = &leaf->logs[ARCHIVE];
  bool prune =
      archive_has_garbage(pass->store, leaf) &&
      (pass->thorough || has_grown(archive, &(Batch){0}, growth_allowed(pass, span, ARCHIVE)));
  if (!prune && !has_grown(recent, incoming, growth_allowed(pass, span, RECENT)) &&
      !must_give_up_slices(pass, leaf)) {
    return append_incoming(pass, leaf, span, incoming);
  }
  TRY(rewrite_leaf(pass, leaf, span, incoming, prune));
  /* Amendments may just have brought garbage to an archive that had none. */
  bool again = pass->thorough && !prune && archive_has_garbage(pass->store, leaf);
  return again ? push_into(pass, leaf, span, &(Batch){0}, true) : TTL_OK;
}

/* ---- Branches ---- */

static bool would_fit_one_leaf(const Node children[CHILDREN]) {
  int64_t recent = 0, archived = 0;
  for (uint32_t i = 0; i < CHILDREN; i++) {
    if (children[i].is_branch) return false;
    recent += children[i].logs[RECENT].bytes;
    archived += children[i].logs[ARCHIVE].bytes;
  }
  return recent < TTL_NODE_BYTES / 4 && archived < ARCHIVE_BYTES / 4;
}

static TtlStatus merge_leaves(TtlStore *store, Node *branch, Span span, Node children[CHILDREN]) {
  *branch = node_new();
  for (LogId id = RECENT; id < LOGS; id++) {
    Batch merged = {0};
    TtlStatus status = TTL_OK;
    for (uint32_t i = 0; !status && i < CHILDREN; i++) {
      Dealer dealer = dealer_to_one(child_span(span, i), &merged);
      branch->archive_due = earlier(branch->archive_due, children[i].archive_due);
      int64_t held = children[i].held_since;
      if (held && (!branch->held_since || held < branch->held_since)) branch->held_since = held;
      branch->logs[id].base_bytes += children[i].logs[id].base_bytes;
      branch->logs[id].base_weight += children[i].logs[id].base_weight;
      status = take_log(store, &children[i], id, &dealer);
    }
    if (!status) status = node_append(store, branch, span, id, &merged);
    batch_free(store, &merged);
    TRY(status);
  }
  return directory_erase(store, span);
}

static TtlStatus push_to_children(Pass *pass, Span span, Node children[CHILDREN],
                                  Batch parts[CHILDREN]) {
  int64_t weights[CHILDREN];
  uint32_t heaviest = 0;
  for (uint32_t i = 0; i < CHILDREN; i++) {
    weights[i] = children[i].is_branch ? children[i].logs[RECENT].weight + parts[i].weight : 0;
    if (weights[i] > weights[heaviest]) heaviest = i;
  }
  for (uint32_t i = 0; i < CHILDREN; i++) {
    bool deal = pass->thorough || weights[i] >= (i == heaviest ? BRANCH_BYTES : 2 * BRANCH_BYTES);
    TRY(push_into(pass, &children[i], child_span(span, i), &parts[i], deal));
    batch_free(pass->store, &parts[i]);
  }
  return TTL_OK;
}

static TtlStatus deal_branch(Pass *pass, Node *branch, Span span, const Batch *incoming) {
  TtlStore *store = pass->store;
  Node children[CHILDREN], before[CHILDREN];
  TRY(directory_read(store, span, children));
  memcpy(before, children, sizeof children);

  Batch parts[CHILDREN] = {0};
  Dealer dealer = dealer_to_children(span, parts);
  TtlStatus status = take_log(store, branch, RECENT, &dealer);
  if (!status) status = deal_frames(store, &dealer, incoming);
  if (!status) status = push_to_children(pass, span, children, parts);
  batches_free(store, parts);
  TRY(status);

  if (would_fit_one_leaf(children)) return merge_leaves(store, branch, span, children);
  if (memcmp(before, children, sizeof children) == 0) return TTL_OK;
  return directory_write(store, span, children);
}

static TtlStatus push_into(Pass *pass, Node *node, Span span, const Batch *incoming, bool deal) {
  if (!node->is_branch) return push_into_leaf(pass, node, span, incoming);
  if (deal || must_give_up_slices(pass, node)) return deal_branch(pass, node, span, incoming);
  return append_incoming(pass, node, span, incoming);
}

TtlStatus compact_push(TtlStore *store, Node *root, const Batch *tail, int64_t run, bool thorough) {
  Pass pass = {store, thorough, run, 4 * BRANCH_BYTES};
  return push_into(&pass, root, ALL_BUCKETS, tail, true);
}
