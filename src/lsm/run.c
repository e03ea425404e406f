/* Descending a run's index to find a key, or the weight of the entries before it. */
#include "lsm/run.h"

#include "lsm/filter.h"

BlockName run_block_name(const Run *run, int64_t level, int64_t number) {
  /* Above level 1, a merge adds to the last block of a level with each block of level 1. */
  bool may_grow = level > 1 && number == run->blocks[level] - 1;
  return (BlockName){run_row(run, level, number), run->serial, may_grow ? run->blocks[1] : 0};
}

void run_forget_root(Run *run) {
  block_release(run->root);
  run->root = NULL;
}

void run_forget_index(Storage *storage, const Run *run) {
  for (int64_t level = 1; level <= run->height; level++) {
    for (int64_t number = 0; number < min64(run->blocks[level], run->blocks[0]); number++)
      block_forget(storage, run_block_name(run, level, number));
  }
}

TtlStatus run_erase(Storage *storage, const Run *run) {
  return rows_erase(storage->rows, run_row(run, 0, 0), run_row(run, MAX_HEIGHT, MAX_BLOCKS - 1));
}

/* Goes down the index until `child` names a block of the `lowest` level. */
static inline TtlStatus descend_index(Storage *storage, Run *run, const Target *target,
                                      int64_t lowest, Child *child) {
  *child = (Child){NO_BLOCK, 0};
  if (run->height <= lowest) return TTL_OK;
  if (!run->root)
    TRY(block_get(storage, run_block_name(run, run->height, 0), MAX_CREDIT, &run->root));
  Block *block = block_retain(run->root);
  for (int64_t level = run->height - 1;; level--) {
    bool is_ruled_out =
        !level && target->by_stem && !filter_may_have(block->filter, target->stem_hash);
    *child =
        is_ruled_out ? (Child){NO_BLOCK, 0} : block_child(block, block_branch(block, target->key));
    block_release(block);
    if (child->number >= run->blocks[level])
      return rows_damaged(storage->rows, "an index points outside its run");
    if (level == lowest) return TTL_OK;
    TRY(block_get(storage, run_block_name(run, level, child->number), MAX_CREDIT, &block));
  }
}

TtlStatus run_locate(Storage *storage, Run *run, const Target *target, Child *child) {
  return descend_index(storage, run, target, 0, child);
}

TtlStatus run_count_spent_index(Storage *storage, Run *run, int64_t *blocks) {
  Child child = {0};
  if (run->role == RUN_INPUT)
    TRY(descend_index(storage, run, &(Target){.key = run->boundary}, 1, &child));
  *blocks = max64(child.number, 0);
  return TTL_OK;
}

bool run_answers_for(const Run *run, Slice key) {
  if (run->role == RUN_IDLE) return true;
  return (slice_compare(key, run->boundary) < 0) == (run->role == RUN_OUTPUT);
}

TtlStatus run_get(Storage *storage, Run *run, const Target *target, bool keeps_block, Entry *entry,
                  Buffer *value, bool *found) {
  Child child;
  *found = false;
  if (!run_answers_for(run, target->key)) return TTL_OK;
  TRY(run_locate(storage, run, target, &child));
  if (child.number < run->first_block) return TTL_OK;

  BlockName name = run_block_name(run, 0, child.number);
  Block *block = block_find_cached(storage, name);
  entry->key = target->key;
  if (!block && !keeps_block) return block_search_row(storage, name.row, entry, value, found);
  if (!block) TRY(block_get(storage, name, 0, &block));
  Entry nearest = list_entry(&block->list, block_branch(block, target->key));
  *found = slice_equal(nearest.key, target->key);
  TtlStatus status = *found ? buffer_set(value, storage->host, nearest.value) : TTL_OK;
  *entry = (Entry){target->key, buffer_slice(value), nearest.existed, nearest.exists};
  block_release(block);
  return status;
}

TtlStatus run_weight_before(Storage *storage, Run *run, Slice key, int64_t *weight) {
  *weight = run->role == RUN_OUTPUT ? run->weight : 0;
  if (!run_answers_for(run, key)) return TTL_OK;
  Child child;
  TRY(run_locate(storage, run, &(Target){.key = key}, &child));
  if (child.number < run->first_block) return TTL_OK;
  Block *block;
  TRY(block_get(storage, run_block_name(run, 0, child.number), 1, &block));
  int64_t within = list_weight(&block->list, 0, list_rank(&block->list, key, false));
  *weight = wrapping_add(child.weight_before, within - run->merged_weight);
  block_release(block);
  return TTL_OK;
}
