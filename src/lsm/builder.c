/* Packing sorted entries into blocks, and building the index and filters above them. */
#include "lsm/builder.h"

#include "lsm/filter.h"
#include "lsm/tuning.h"

/* However long the keys are, so that MAX_HEIGHT is enough. */
#define FEWEST_CHILDREN 4
/* A filter is sized only when its block is written, so leave room for one more child's stems. */
#define FILTER_SLACK_BYTES (BLOCK_BYTES / 16)

static size_t open_filter_size(const Builder *builder) {
  return filter_size(builder->stems.size / sizeof(uint32_t));
}

static TtlStatus write_open_block(Builder *builder, int64_t level) {
  OpenBlock *open = &builder->open[level];
  if (!open->count) return TTL_OK;
  size_t filter_bytes = level == 1 ? open_filter_size(builder) : 0;
  TRY(buffer_reserve(&builder->row, builder->storage->host,
                     2 * MAX_VARINT_BYTES + filter_bytes + open->entries.size));
  uint8_t *out = put_varint(put_varint(builder->row.data, (uint64_t)open->count), filter_bytes);
  if (filter_bytes) {
    const uint32_t *stems = (const uint32_t *)(void *)builder->stems.data;
    memset(out, 0, filter_bytes);
    for (size_t i = 0; i < builder->stems.size / sizeof *stems; i++)
      filter_add(out, filter_bytes, stems[i]);
    builder->stems.size = 0;
  }
  out = put_slice(out + filter_bytes, buffer_slice(&open->entries));
  Slice row = slice_between(builder->row.data, out);
  Run *run = builder->run;
  if (!level) run->bytes += (int64_t)row.size;
  open->entries.size = 0;
  open->count = 0;
  return rows_put(builder->storage->rows, run_row(run, level, run->blocks[level] - 1), row, NULL);
}

static TtlStatus append_child(Builder *builder, int64_t level, Slice least_key, Child child) {
  uint8_t value[MAX_CHILD_BYTES];
  Entry entry = {least_key, slice_between(value, child_put(value, child)), false, true};
  OpenBlock *open = &builder->open[level];
  TRY(buffer_reserve(&open->entries, builder->storage->host, entry_room(&entry)));
  open->entries.size =
      (size_t)(entry_put(open->entries.data + open->entries.size, &entry) - open->entries.data);
  open->count++;
  return TTL_OK;
}

static bool index_block_is_full(const Builder *builder, int64_t level, Slice next_key) {
  const OpenBlock *open = &builder->open[level];
  size_t size = open->entries.size + next_key.size + MAX_CHILD_BYTES;
  if (level == 1) size += open_filter_size(builder) + FILTER_SLACK_BYTES;
  return open->count >= FEWEST_CHILDREN && size > BLOCK_BYTES;
}

/* Gives the next block of a level its number, and its place in the index. */
static TtlStatus open_block(Builder *builder, int64_t level, Slice least_key) {
  Run *run = builder->run;
  int64_t number = run->blocks[level]++, parent = level + 1;
  if (level && !number) {
    run->height = level;
    return TTL_OK;
  }
  if (parent > MAX_HEIGHT || number >= MAX_BLOCKS) return TTL_OVER_LIMIT;
  if (index_block_is_full(builder, parent, least_key)) TRY(write_open_block(builder, parent));
  if (!builder->open[parent].count) {
    bool is_new_root = level && parent > run->height;
    TRY(open_block(builder, parent, least_key));
    if (is_new_root) TRY(append_child(builder, parent, (Slice){0}, (Child){0}));
  }
  return append_child(builder, parent, least_key, (Child){number, run->weight});
}

/* The shortest start of `key` that is after `before`. */
static Slice shortest_separator(Slice before, Slice key) {
  size_t size = 0;
  while (size < before.size && size < key.size && before.bytes[size] == key.bytes[size]) size++;
  return (Slice){key.bytes, size < key.size ? size + 1 : size};
}

static TtlStatus close_entry_block(Builder *builder) {
  if (!builder->open[0].count) return TTL_OK;
  EntryList last = {builder->open[0].entries.data, &builder->last, 1};
  TRY(buffer_set(&builder->last_key, builder->storage->host, list_key(&last, 0)));
  return write_open_block(builder, 0);
}

static TtlStatus note_stem(Builder *builder, Slice key) {
  size_t length = builder->storage->stem_length(key);
  if (!length) return TTL_OK;
  uint32_t hash = storage_hash(builder->storage, (Slice){key.bytes, length});
  Buffer *stems = &builder->stems;
  if (stems->size && !memcmp(stems->data + stems->size - sizeof hash, &hash, sizeof hash))
    return TTL_OK;
  TRY(buffer_reserve(stems, builder->storage->host, sizeof hash));
  memcpy(stems->data + stems->size, &hash, sizeof hash);
  stems->size += sizeof hash;
  return TTL_OK;
}

TtlStatus builder_add(Builder *builder, const Entry *entry) {
  OpenBlock *open = &builder->open[0];
  if (!open->count || open->entries.size + entry_room(entry) > BLOCK_BYTES) {
    TRY(close_entry_block(builder));
    TRY(open_block(builder, 0, shortest_separator(buffer_slice(&builder->last_key), entry->key)));
    TRY(buffer_reserve(&open->entries, builder->storage->host, BLOCK_BYTES + entry_room(entry)));
  }
  uint8_t *end = entry_put(open->entries.data + open->entries.size, entry);
  open->entries.size = (size_t)(end - open->entries.data);
  open->count++;
  size_t key_start = open->entries.size - entry->key.size - (entry->exists ? entry->value.size : 0);
  builder->last = (Slot){.key_start = (uint32_t)key_start, .key_size = (uint32_t)entry->key.size};
  builder->run->entries++;
  builder->run->weight += entry_weight(entry);
  return note_stem(builder, entry->key);
}

/* Takes the last key from level 0, and from the levels above 1 the block to go on filling. */
static TtlStatus resume_level(Builder *builder, int64_t level) {
  Storage *storage = builder->storage;
  const Run *run = builder->run;
  Block *block;
  TRY(block_read(storage, run_block_name(run, level, run->blocks[level] - 1), &block));
  const EntryList *list = &block->list;
  Entry last = list_entry(list, list->count - 1);
  Slice entries =
      slice_between(list->bytes + list->slots[0].start, last.value.bytes + last.value.size);
  if (level) builder->open[level].count = list->count;
  TtlStatus status = level ? buffer_set(&builder->open[level].entries, storage->host, entries)
                           : buffer_set(&builder->last_key, storage->host, last.key);
  block_release(block);
  return status;
}

TtlStatus builder_start(Builder *builder, Storage *storage, Run *run) {
  *builder = (Builder){.storage = storage, .run = run};
  run_forget_root(run);
  for (int64_t level = 0; run->height && level <= run->height; level++) {
    if (level != 1) TRY(resume_level(builder, level));
  }
  return TTL_OK;
}

TtlStatus builder_finish(Builder *builder) {
  for (int64_t level = 0; level <= builder->run->height; level++)
    TRY(write_open_block(builder, level));
  return TTL_OK;
}

void builder_free(Builder *builder) {
  const TtlHost *host = builder->storage->host;
  for (int level = 0; level <= MAX_HEIGHT; level++) {
    if (builder->open[level].entries.data) buffer_free(&builder->open[level].entries, host);
  }
  buffer_free(&builder->stems, host);
  buffer_free(&builder->last_key, host);
  buffer_free(&builder->row, host);
}
