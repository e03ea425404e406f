/* Choosing which runs to merge, and taking each merge forward a step at a time. */
#include "lsm/merge.h"

#include "lsm/builder.h"
#include "lsm/merger.h"
#include "lsm/tuning.h"

/* Copies entries until the inputs end, or `budget` bytes have been read. */
static TtlStatus copy_merged(Merger *merger, Builder *builder, int64_t budget) {
  for (Entry entry; budget > 0 && merger_peek(merger, &entry);) {
    budget -= (int64_t)(entry_room(&entry) * merger->level);
    if (entry.existed || entry.exists) TRY(builder_add(builder, &entry));
    TRY(merger_advance(merger));
  }
  return builder_finish(builder);
}

static TtlStatus finish_merge(Manifest *manifest, Storage *storage, size_t index) {
  size_t inputs = manifest_count_inputs(manifest, index);
  for (size_t i = 1; i <= inputs; i++) {
    TRY(run_erase(storage, manifest_run(manifest, index + i)));
    run_forget_index(storage, manifest_run(manifest, index + i));
  }
  TRY(manifest_set_boundary(manifest, storage, index, (Slice){0}));
  manifest_remove(manifest, storage, index + 1, inputs);
  Run *output = manifest_run(manifest, index);
  output->role = RUN_IDLE;
  if (!output->entries) manifest_remove(manifest, storage, index, 1);
  return TTL_OK;
}

/* The inputs' indexes go as the merge passes them, or one write would have to erase them all. */
static TtlStatus pause_merge(Manifest *manifest, Storage *storage, size_t index, Slice boundary) {
  TRY(manifest_set_boundary(manifest, storage, index, boundary));
  for (size_t i = manifest_count_inputs(manifest, index); i; i--) {
    Run *input = manifest_run(manifest, index + i);
    int64_t spent;
    TRY(run_count_spent_index(storage, input, &spent));
    TRY(rows_erase(storage->rows, run_row(input, 1, 0), run_row(input, 1, spent - 1)));
  }
  return TTL_OK;
}

/* Goes on with the merge whose output is at `index`. */
static TtlStatus step_merge(Manifest *manifest, Storage *storage, size_t index, int64_t budget) {
  Run *output = manifest_run(manifest, index);
  Merger merger = {.mode = MERGER_CONSUMES};
  Builder builder;
  Entry next;
  TtlStatus status = builder_start(&builder, storage, output);
  if (!status)
    status =
        merger_start(&merger, storage, NULL, output + 1, manifest_count_inputs(manifest, index));
  if (!status) status = merger_seek(&merger, &(Target){.key = output->boundary});
  if (!status) status = copy_merged(&merger, &builder, budget);
  if (!status) {
    status = merger_peek(&merger, &next) ? pause_merge(manifest, storage, index, next.key)
                                         : finish_merge(manifest, storage, index);
  }
  merger_free(&merger);
  builder_free(&builder);
  return status;
}

/* Starts a merge of the idle runs from `first` up to but not including `end`. */
static TtlStatus start_merge(Manifest *manifest, Storage *storage, size_t first, size_t end,
                             int64_t tier) {
  TRY(manifest_insert(manifest, storage, first));
  manifest_run(manifest, first)->role = RUN_OUTPUT;
  manifest_run(manifest, first)->tier = min64(tier, MAX_RUNS);
  for (size_t i = first + 1; i <= end; i++) manifest_run(manifest, i)->role = RUN_INPUT;
  return TTL_OK;
}

static int64_t tier_for_bytes(int64_t bytes) {
  int64_t tier = 0;
  for (int64_t size = WRITE_BUFFER_BYTES * RUNS_PER_TIER / 2; size < bytes; size *= RUNS_PER_TIER)
    tier++;
  return tier;
}

/* A tombstone is small beside what it deletes, so entries are counted as well as bytes. */
static bool wastes_space(const Manifest *manifest) {
  int64_t bytes = 0, entries = 0, keys = 0;
  for (size_t i = 0; i < manifest_count(manifest); i++) {
    const Run *run = manifest_run(manifest, i);
    if (run->role != RUN_IDLE) return false;
    bytes += run->bytes;
    entries += run->entries;
    keys += run->weight;
  }
  if (bytes <= TOLERATED_BYTES || manifest_count(manifest) < 2) return false;
  int64_t oldest = manifest_run(manifest, 0)->bytes;
  /* While a store only grows, merging it all would free nothing. */
  bool has_waste = (entries - keys) * 8 > entries;
  return entries > 2 * keys || (has_waste && (bytes - oldest) * 100 > oldest * NEWER_RUNS_PERCENT);
}

/* The oldest run is left out of the tiers' merges, by a tier that they do not soon reach. */
static TtlStatus start_full_merge(Manifest *manifest, Storage *storage) {
  int64_t bytes = 0;
  for (size_t i = 0; i < manifest_count(manifest); i++) bytes += manifest_run(manifest, i)->bytes;
  return start_merge(manifest, storage, 0, manifest_count(manifest), tier_for_bytes(bytes) + 1);
}

static TtlStatus start_due_merges(Manifest *manifest, Storage *storage) {
  if (wastes_space(manifest)) return start_full_merge(manifest, storage);
  for (size_t end = manifest_count(manifest), first; end; end = first) {
    const Run *last = manifest_run(manifest, end - 1);
    first = end - 1;
    if (last->role != RUN_IDLE) continue;
    while (first && manifest_run(manifest, first - 1)->role == RUN_IDLE &&
           manifest_run(manifest, first - 1)->tier <= last->tier) {
      first--;
    }
    if (end - first >= RUNS_PER_TIER)
      TRY(start_merge(manifest, storage, first, end, last->tier + 1));
  }
  return TTL_OK;
}

static TtlStatus step_merges(Manifest *manifest, Storage *storage, int64_t budget) {
  for (size_t index = manifest_count(manifest); index--;) {
    if (manifest_run(manifest, index)->role == RUN_OUTPUT)
      TRY(step_merge(manifest, storage, index, budget));
  }
  return TTL_OK;
}

/* Merges that overlap share the pace, so that a write takes no longer for them. At twice the rate
 * of flushing, each still ends before its tier fills again. */
static int64_t pace_of_each_merge(const Manifest *manifest) {
  int64_t merges = 0;
  for (size_t i = 0; i < manifest_count(manifest); i++)
    merges += manifest_run(manifest, i)->role == RUN_OUTPUT;
  return max64(MERGE_PACE / max64(merges, 1), 2);
}

static TtlStatus write_list_as_run(Manifest *manifest, Storage *storage, const EntryList *list) {
  size_t index = manifest_count(manifest);
  TRY(manifest_insert(manifest, storage, index));
  Run *run = manifest_run(manifest, index);
  Builder builder;
  TtlStatus status = builder_start(&builder, storage, run);
  for (int64_t i = 0; !status && i < list->count; i++) {
    Entry entry = list_entry(list, i);
    status = builder_add(&builder, &entry);
  }
  if (!status) status = builder_finish(&builder);
  builder_free(&builder);
  run->tier = tier_for_bytes(run->bytes);
  return status;
}

TtlStatus merge_flush(Manifest *manifest, Storage *storage, WriteBuffer *buffer) {
  TRY(write_buffer_sort(buffer, storage->host));
  EntryList list = write_buffer_list(buffer);
  if (list.count) TRY(write_list_as_run(manifest, storage, &list));
  TRY(start_due_merges(manifest, storage));
  /* A little more than a tier of flushes, so that their merge alone takes one step. */
  int64_t flushed = max64((int64_t)buffer->bytes.size, WRITE_BUFFER_BYTES);
  return step_merges(manifest, storage, flushed * pace_of_each_merge(manifest) * 9 / 8);
}

TtlStatus merge_everything(Manifest *manifest, Storage *storage) {
  TRY(step_merges(manifest, storage, INT64_MAX));
  if (manifest_count(manifest) < 2) return TTL_OK;
  TRY(start_full_merge(manifest, storage));
  return step_merge(manifest, storage, 0, INT64_MAX);
}
