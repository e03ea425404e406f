/* Checking each run against its index, and copying a damaged map's sound entries to a new run. */
#include "lsm/repair.h"

#include "lsm/builder.h"
#include "lsm/log.h"
#include "lsm/map_state.h"
#include "lsm/merger.h"

static Target target_with_stem(const Storage *storage, Slice key) {
  Slice stem = {key.bytes, storage->stem_length(key)};
  return (Target){key, stem.size > 0, storage_hash(storage, stem)};
}

/* ---- Checking ---- */

typedef struct {
  Storage *storage;
  Run *run;
  int64_t weight;        /* of the entries before the block being checked */
  int64_t merged_weight; /* the same, for those before the boundary */
  Buffer last_key;
} RunCheck;

static TtlStatus require_sound(const RunCheck *check, bool condition) {
  return condition ? TTL_OK : rows_damaged(check->storage->rows, "a run disagrees with its index");
}

/* A search for the entry must lead to its block, and find the right total there. */
static TtlStatus check_indexed(RunCheck *check, const Block *block, int64_t number, int64_t index) {
  Target target = target_with_stem(check->storage, list_key(&block->list, index));
  if (!target.by_stem && index && index < block->list.count - 1) return TTL_OK;
  Child child;
  TRY(run_locate(check->storage, check->run, &target, &child));
  /* An input has lost the blocks that its totals start with. */
  if (!index && number && number == check->run->first_block)
    check->weight = check->merged_weight = child.weight_before;
  return require_sound(check, child.number == number && child.weight_before == check->weight);
}

static TtlStatus check_block(RunCheck *check, const Block *block, int64_t number) {
  const EntryList *list = &block->list;
  const Run *run = check->run;
  for (int64_t i = 0; i < list->count; i++) {
    Slice before = i ? list_key(list, i - 1) : buffer_slice(&check->last_key);
    TRY(require_sound(check, slice_compare(before, list_key(list, i)) < 0));
    TRY(check_indexed(check, block, number, i));
  }
  int64_t merged = run->role == RUN_IDLE ? 0 : list_rank(list, run->boundary, false);
  TRY(require_sound(check, run->role != RUN_OUTPUT || merged == list->count));
  check->weight = wrapping_add(check->weight, list_weight(list, 0, list->count));
  if (run->role == RUN_INPUT)
    check->merged_weight = wrapping_add(check->merged_weight, list_weight(list, 0, merged));
  return buffer_set(&check->last_key, check->storage->host, list_key(list, list->count - 1));
}

static TtlStatus check_run(RunCheck *check) {
  const Run *run = check->run;
  if (run->first_block == run->blocks[0])
    return require_sound(check, run->weight == run->merged_weight);
  for (int64_t number = run->first_block; number < run->blocks[0]; number++) {
    Block *block;
    TRY(block_read(check->storage, run_block_name(run, 0, number), &block));
    TtlStatus status = check_block(check, block, number);
    block_release(block);
    TRY(status);
  }
  return require_sound(check,
                       check->weight == run->weight && check->merged_weight == run->merged_weight);
}

TtlStatus map_check(Map *map) {
  Storage *storage = &map->storage;
  int64_t expected_rows = 0, rows, spent;
  for (size_t i = 0; i < manifest_count(&map->manifest); i++) {
    Run *run = manifest_run(&map->manifest, i);
    RunCheck check = {.storage = storage, .run = run};
    TtlStatus status = check_run(&check);
    buffer_free(&check.last_key, storage->host);
    TRY(status);
    for (int64_t level = 0; level <= run->height; level++) expected_rows += run->blocks[level];
    TRY(run_count_spent_index(storage, run, &spent));
    expected_rows -= run->first_block + spent;
  }
  /* Any number of change lists is right, but counting them tests their checksums. */
  TRY(rows_count(storage->rows, ROW_CHANGES, ROW_RUNS - 1, &rows));
  TRY(rows_count(storage->rows, ROW_RUNS, ROW_LOG - 1, &rows));
  return rows == expected_rows ? TTL_OK : rows_damaged(storage->rows, "a row belongs to nothing");
}

/* ---- Salvaging ---- */

/* A newer run that has lost the block for this key may have replaced or deleted it. One block of a
 * small run spans many keys that it never held, and the run's filter clears most of those. */
static TtlStatus confirm_newest(const Merger *merger, Slice key, bool *is_newest) {
  for (const Source *newer = merger->sources; newer < merger->sources + merger->queue[0]; newer++) {
    if (!newer->follows_damage || !run_answers_for(newer->run, key)) continue;
    Target target = target_with_stem(merger->storage, key);
    Child child;
    TtlStatus status = run_locate(merger->storage, newer->run, &target, &child);
    if (status != TTL_CORRUPT) TRY(status);
    *is_newest &= !status && child.number == NO_BLOCK;
  }
  return TTL_OK;
}

static TtlStatus copy_trusted(Merger *merger, Builder *builder, EntryJudge *judge, void *state) {
  Buffer last_key = {0};
  TtlStatus status = buffer_grow(&last_key, merger->storage->host, 1);
  if (!status) status = merger_seek(merger, &(Target){0});
  for (Entry entry; !status && merger_peek(merger, &entry);) {
    bool keep = entry.exists && slice_compare(buffer_slice(&last_key), entry.key) < 0;
    entry.existed = false;
    if (keep) status = judge(state, &entry, &keep);
    if (!status && keep) status = confirm_newest(merger, entry.key, &keep);
    if (!status && keep) status = buffer_set(&last_key, merger->storage->host, entry.key);
    if (!status && keep) status = builder_add(builder, &entry);
    if (!status) status = merger_advance(merger);
  }
  buffer_free(&last_key, merger->storage->host);
  return status ? status : builder_finish(builder);
}

/* The new run is the last in the manifest. */
static TtlStatus build_from_remains(Map *map, Run *run, EntryJudge *judge, void *state) {
  Storage *storage = &map->storage;
  Merger merger = {.mode = MERGER_SALVAGES};
  Builder builder;
  TtlStatus status = builder_start(&builder, storage, run);
  if (!status) status = write_buffer_sort(&map->buffer, storage->host);
  if (!status) {
    status = merger_start(&merger, storage, &map->buffer, manifest_run(&map->manifest, 0),
                          manifest_count(&map->manifest) - 1);
  }
  if (!status) status = copy_trusted(&merger, &builder, judge, state);
  merger_free(&merger);
  builder_free(&builder);
  return status;
}

TtlStatus map_salvage(Map *map, EntryJudge *judge, void *state) {
  Storage *storage = &map->storage;
  Manifest *manifest = &map->manifest;
  bool has_lost_rows;
  TRY(log_read_remains(map, &has_lost_rows));
  /* A lost row of the log may have deleted any key. */
  if (has_lost_rows || manifest_count(manifest) == MAX_RUNS)
    manifest_remove(manifest, storage, 0, manifest_count(manifest));

  size_t old_runs = manifest_count(manifest);
  TRY(manifest_insert(manifest, storage, old_runs));
  Run *run = manifest_run(manifest, old_runs);
  TRY(run_erase(storage, run));
  TRY(build_from_remains(map, run, judge, state));
  TRY(rows_erase(storage->rows, ROW_CHANGES, run_row(run, 0, 0) - 1));
  TRY(rows_erase(storage->rows, run_row(run, MAX_HEIGHT, MAX_BLOCKS), ROW_LOG - 1));
  run->tier = MAX_RUNS;
  manifest_remove(manifest, storage, 0, old_runs + !run->entries);
  write_buffer_clear(&map->buffer, storage->host);
  map->logged_bytes = 0;
  map->layout++;
  return TTL_OK;
}
