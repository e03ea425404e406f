/* A k-way merge of sorted sources, in which the newest entry for a key wins. */
#include "lsm/merger.h"

static void leave_block(Source *source) {
  block_release(source->block);
  source->block = NULL;
}

void merger_free(Merger *merger) {
  for (size_t i = 0; i < merger->count; i++) leave_block(&merger->sources[i]);
  if (merger->sources) merger->storage->host->release(merger->sources);
  merger->sources = NULL;
  merger->count = merger->capacity = merger->queued = 0;
}

TtlStatus merger_start(Merger *merger, Storage *storage, const WriteBuffer *buffer, Run *runs,
                       size_t count) {
  for (; merger->count; merger->count--) leave_block(&merger->sources[merger->count - 1]);
  merger->storage = storage;
  merger->buffer = buffer;
  merger->queued = 0;
  if (merger->capacity <= count) {
    Source *sources = storage->host->resize(merger->sources, (count + 1) * sizeof *sources);
    if (!sources) return TTL_NO_MEMORY;
    merger->sources = sources;
    merger->capacity = count + 1;
  }
  if (buffer) merger->sources[merger->count++] = (Source){0};
  while (count) merger->sources[merger->count++] = (Source){.run = &runs[--count]};
  return TTL_OK;
}

/* ---- One source ---- */

static TtlStatus note_sound_block(void *id, const TtlRow *row) {
  *(int64_t *)id = row->id;
  return TTL_STOPPED;
}

/* Leaves the source with no block if none from `number` on can be read. */
static TtlStatus salvage_block(Merger *merger, Source *source) {
  const Run *run = source->run;
  for (int64_t base = run_row(run, 0, 0), end = base + run->blocks[0];; source->number++) {
    int64_t id = end;
    TRY(rows_read_sound(merger->storage->rows, base + source->number, end - 1, note_sound_block,
                        &id));
    source->follows_damage |= id != base + source->number;
    source->number = id - base;
    if (id == end) return TTL_OK;
    TtlStatus status =
        block_read(merger->storage, run_block_name(run, 0, source->number), &source->block);
    if (status != TTL_CORRUPT) return status;
    source->follows_damage = true;
  }
}

/* Leaves the source with no block if the run has none of that number. */
static TtlStatus enter_block(Merger *merger, Source *source, int64_t number, uint8_t credit) {
  const Run *run = source->run;
  if (source->block && source->number == number) return TTL_OK;
  leave_block(source);
  source->number = number;
  if (number < run->first_block || number >= run->blocks[0]) return TTL_OK;
  BlockName name = run_block_name(run, 0, number);
  switch (merger->mode) {
  case MERGER_READS:
    if (credit) return block_get(merger->storage, name, credit, &source->block);
    /* A long walk would push all that is hot out of the cache. */
    source->block = block_find_cached(merger->storage, name);
    return source->block ? TTL_OK : block_read(merger->storage, name, &source->block);
  case MERGER_CONSUMES: return block_read(merger->storage, name, &source->block);
  default: return salvage_block(merger, source);
  }
}

static TtlStatus enter_next_block(Merger *merger, Source *source, uint8_t credit) {
  if (merger->mode == MERGER_CONSUMES) {
    /* Erased at once, so that the host can put the output in the same pages. */
    BlockName name = source->block->name;
    TRY(rows_erase(merger->storage->rows, name.row, name.row));
    block_forget(merger->storage, name);
    source->run->first_block = source->number + 1;
  }
  TRY(enter_block(merger, source, source->number + (merger->descending ? -1 : 1), credit));
  source->index = merger->descending && source->block ? source->block->list.count - 1 : 0;
  return TTL_OK;
}

static void load_buffered_entry(const Merger *merger, Source *source) {
  EntryList list = write_buffer_list(merger->buffer);
  source->has_entry = source->index >= 0 && source->index < list.count;
  if (source->has_entry) source->entry = list_entry(&list, source->index);
}

/* Loads the entry at the source's index, which may be one beyond either end of its block. */
static inline TtlStatus load_run_entry(Merger *merger, Source *source, uint8_t credit) {
  source->has_entry = false;
  if (source->block && (uint64_t)source->index >= (uint64_t)source->block->list.count)
    TRY(enter_next_block(merger, source, credit));
  if (!source->block) return TTL_OK;
  source->entry = list_entry(&source->block->list, source->index);
  source->has_entry = !merger->descending || source->run->role != RUN_INPUT ||
                      slice_compare(source->entry.key, source->run->boundary) >= 0;
  return TTL_OK;
}

static bool block_surrounds(const Block *block, Slice key) {
  return block && slice_compare(list_key(&block->list, 0), key) < 0 &&
         slice_compare(key, list_key(&block->list, block->list.count - 1)) <= 0;
}

/* Only a reader searches the index. A merge goes on from its input's first remaining block, and a
 * repair cannot trust the index. */
static TtlStatus enter_block_for(Merger *merger, Source *source, const Target *target) {
  Child child = {source->run->first_block, 0};
  if (merger->mode == MERGER_READS) {
    if (block_surrounds(source->block, target->key)) return TTL_OK;
    TRY(run_locate(merger->storage, source->run, target, &child));
  }
  if (child.number != NO_BLOCK) child.number = max64(child.number, source->run->first_block);
  return enter_block(merger, source, child.number, 1);
}

static TtlStatus seek_in_run(Merger *merger, Source *source, Target target) {
  const Run *run = source->run;
  source->has_entry = false;
  if (run->role == RUN_INPUT && slice_compare(target.key, run->boundary) < 0) {
    if (merger->descending) return TTL_OK;
    target.key = run->boundary;
  }
  TRY(enter_block_for(merger, source, &target));
  if (source->block)
    source->index = list_rank(&source->block->list, target.key, false) - merger->descending;
  return load_run_entry(merger, source, 1);
}

static void seek_in_buffer(const Merger *merger, Source *source, Slice key) {
  EntryList list = write_buffer_list(merger->buffer);
  source->index = list_rank(&list, key, false) - merger->descending;
  load_buffered_entry(merger, source);
}

/* ---- The queue ---- */

static inline bool source_goes_first(const Merger *merger, uint8_t a, uint8_t b) {
  int order = slice_compare(merger->sources[a].entry.key, merger->sources[b].entry.key);
  return order ? (order < 0) != merger->descending : a < b;
}

/* Moves the source at `at` back to its place, or out if it has ended. All behind it are in order.
 */
static inline void requeue_source(Merger *merger, size_t at) {
  uint8_t *queue = merger->queue, moved = queue[at];
  bool has_ended = !merger->sources[moved].has_entry;
  for (; at + 1 < merger->queued; at++) {
    if (!has_ended && source_goes_first(merger, moved, queue[at + 1])) break;
    queue[at] = queue[at + 1];
  }
  queue[at] = moved;
  merger->queued -= has_ended;
}

static void queue_sources(Merger *merger) {
  merger->queued = 0;
  for (size_t i = 0; i < merger->count; i++) {
    if (!merger->sources[i].has_entry) continue;
    size_t at = merger->queued++;
    for (; at && source_goes_first(merger, (uint8_t)i, merger->queue[at - 1]); at--)
      merger->queue[at] = merger->queue[at - 1];
    merger->queue[at] = (uint8_t)i;
  }
}

static bool source_is_behind(const Merger *merger, const Source *source, Slice key) {
  return source->has_entry && (slice_compare(source->entry.key, key) < 0) != merger->descending;
}

static TtlStatus seek_sources(Merger *merger, const Target *target, bool only_those_behind) {
  merger->queued = 0;
  for (Source *source = merger->sources; source < merger->sources + merger->count; source++) {
    if (!source->run) {
      seek_in_buffer(merger, source, target->key);
    } else if (!only_those_behind || source_is_behind(merger, source, target->key)) {
      TRY(seek_in_run(merger, source, *target));
    }
  }
  queue_sources(merger);
  return TTL_OK;
}

TtlStatus merger_seek(Merger *merger, const Target *target) {
  return seek_sources(merger, target, false);
}

TtlStatus merger_skip_to(Merger *merger, const Target *target) {
  return seek_sources(merger, target, true);
}

void merger_seek_buffer(Merger *merger, Slice key) {
  TTL_ASSERT(merger->buffer);
  seek_in_buffer(merger, merger->sources, key);
  queue_sources(merger);
}

bool merger_peek(Merger *merger, Entry *entry) {
  if (!merger->queued) return false;
  *entry = merger->sources[merger->queue[0]].entry;
  for (merger->level = 1; merger->level < merger->queued; merger->level++) {
    const Entry *older = &merger->sources[merger->queue[merger->level]].entry;
    if (!slice_equal(older->key, entry->key)) break;
    entry->existed = older->existed;
  }
  return true;
}

TtlStatus merger_advance(Merger *merger) {
  TTL_ASSERT(merger->level && merger->level <= merger->queued);
  for (size_t at = merger->level; at--;) {
    Source *source = &merger->sources[merger->queue[at]];
    source->index += merger->descending ? -1 : 1;
    source->follows_damage = false;
    if (merger->mode == MERGER_CONSUMES) source->run->merged_weight += entry_weight(&source->entry);
    if (source->run) {
      TRY(load_run_entry(merger, source, 0));
    } else {
      load_buffered_entry(merger, source);
    }
    requeue_source(merger, at);
  }
  return TTL_OK;
}
