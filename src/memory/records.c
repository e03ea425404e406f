/* Adding and removing records in memory, undoing that, and returning memory at a commit. */
#include "memory/records.h"

#define SMALL_UNDO_BYTES ((size_t)64 << 10)
#define HELD_PER_UNDO_BYTE 16

typedef struct {
  Handle handle;
  bool added;
} UndoEntry;

void records_init(Records *records, const TtlHost *host) {
  host->randomize(&records->secret, sizeof records->secret);
  records->slab.host = host;
  records->indexes.slab = &records->slab;
  records->indexes.secret = &records->secret;
}

void records_clear(Records *records) {
  index_drop_all(&records->indexes);
  keymap_clear(&records->keys, records->slab.host);
  slab_clear(&records->slab);
  buffer_free(&records->undo, records->slab.host);
  records->undo_tidy_size = 0;
  records->changes++;
}

size_t records_memory(const Records *records) {
  return slab_memory(&records->slab) + records->keys.capacity * sizeof(KeySlot) +
         index_memory(&records->indexes) + records->undo.capacity;
}

Handle records_find(const Records *records, const TtlValue *key, Kind kind, Record *record) {
  KeyProbe probe = keymap_probe(&records->keys, key_hash(&records->secret, key));
  for (Handle handle; (handle = keymap_next(&probe));) {
    slab_prefetch(&records->slab, handle);
    slab_read(&records->slab, handle, record);
    if (record->kind == kind && value_equal(&record->key, key)) return handle;
  }
  return 0;
}

static Pool pool_for(const Record *record) {
  if (!record_is_current(record)) return POOL_PAST;
  return record->kind == KIND_CLAIM ? POOL_CLAIMS : POOL_CURRENT;
}

static uint64_t hash_if_current(const Records *records, const Record *record) {
  return record_is_current(record) ? key_hash(&records->secret, &record->key) : 0;
}

static void link_record(Records *records, Handle handle, const Record *record, uint64_t hash) {
  slab_activate(&records->slab, handle, record_due(record));
  if (record_is_current(record)) keymap_insert(&records->keys, hash, handle);
  if (records->indexes.built) index_update(&records->indexes, handle, record, true);
  records->changes++;
}

static void unlink_record(Records *records, Handle handle, const Record *record) {
  slab_deactivate(&records->slab, handle);
  if (record_is_current(record))
    keymap_remove(&records->keys, hash_if_current(records, record), handle);
  if (records->indexes.built) index_update(&records->indexes, handle, record, false);
  records->changes++;
}

/* Gives 0 when out of memory. */
static Handle place_record(Records *records, const Record *record, int64_t use) {
  Encoding encoding;
  uint64_t hash = hash_if_current(records, record);
  record_encode(record, true, &encoding);
  if (record_is_current(record) && keymap_reserve(&records->keys, records->slab.host, hash))
    return 0;
  Handle handle = slab_take(&records->slab, pool_for(record), encoding.size);
  if (!handle) return 0;
  record_write(record, &encoding, slab_bytes(&records->slab, handle));
  slab_set_use(&records->slab, handle, use);
  link_record(records, handle, record, hash);
  return handle;
}

static UndoEntry *changes_at(const Records *records, size_t point) {
  return (UndoEntry *)(void *)(records->undo.data + point);
}

static void log_change(Records *records, Handle handle, bool added) {
  *changes_at(records, records->undo.size) = (UndoEntry){handle, added};
  records->undo.size += sizeof(UndoEntry);
}

TtlStatus records_add(Records *records, const Record *record) {
  TRY(buffer_reserve(&records->undo, records->slab.host, sizeof(UndoEntry)));
  records->last_use = max64(records->last_use + 1, record_written_seq(record));
  Handle handle = place_record(records, record, records->last_use);
  if (!handle) return TTL_NO_MEMORY;
  log_change(records, handle, true);
  return TTL_OK;
}

TtlStatus records_remove(Records *records, Handle handle, const Record *record) {
  TRY(buffer_reserve(&records->undo, records->slab.host, sizeof(UndoEntry)));
  unlink_record(records, handle, record);
  log_change(records, handle, false);
  records->removed_bytes += slab_page(&records->slab, handle)->slot_size;
  return TTL_OK;
}

TtlStatus records_track_use(Records *records) {
  if (records->slab.tracks_use) return TTL_OK;
  TRY(slab_track_use(&records->slab));
  for (Handle handle = 0; (handle = slab_next(&records->slab, IN_CURRENT, handle));) {
    Record record;
    slab_read(&records->slab, handle, &record);
    slab_set_use(&records->slab, handle, record_written_seq(&record));
  }
  return TTL_OK;
}

void records_use(Records *records, Handle handle) {
  if (records->slab.tracks_use) slab_set_use(&records->slab, handle, ++records->last_use);
}

void records_undo(Records *records, size_t point) {
  TTL_ASSERT(point <= records->undo.size);
  while (records->undo.size > point) {
    records->undo.size -= sizeof(UndoEntry);
    UndoEntry change = *changes_at(records, records->undo.size);
    Record record;
    slab_read(&records->slab, change.handle, &record);
    if (change.added) {
      unlink_record(records, change.handle, &record);
      slab_give_back(&records->slab, change.handle);
      records->undone++;
    } else {
      link_record(records, change.handle, &record, hash_if_current(records, &record));
    }
  }
}

void records_tidy(Records *records, size_t point) {
  size_t end = records->undo.size;
  /* Either the log or what it holds on to must have grown enough to pay for a pass. */
  bool is_long = end - point >= SMALL_UNDO_BYTES + records->undo_tidy_size;
  if (!is_long && records->removed_bytes / HELD_PER_UNDO_BYTE < SMALL_UNDO_BYTES + end - point)
    return;
  records->removed_bytes = 0;
  records->undo.size = point;
  for (size_t at = point; at < end; at += sizeof(UndoEntry)) {
    UndoEntry change = *changes_at(records, at);
    const Page *page = slab_page(&records->slab, change.handle);
    bool came_and_went =
        !((change.added ? page->active : page->taken) >> change.handle % PAGE_SLOTS & 1);
    if (!came_and_went) log_change(records, change.handle, change.added);
    if (came_and_went && change.added) slab_give_back(&records->slab, change.handle);
  }
  records->undo_tidy_size = (records->undo.size - point) / 4 * 5;
}

/* Empties a sparse page into others. Without memory it just stays. */
static void vacate_page(Records *records, uint32_t page) {
  for (uint64_t slots = slab_vacate(&records->slab, page); slots; slots &= slots - 1) {
    Handle handle = page * PAGE_SLOTS + lowest_slot(slots);
    Record record;
    slab_read(&records->slab, handle, &record);
    if (!place_record(records, &record, slab_use(&records->slab, handle))) return;
    unlink_record(records, handle, &record);
    slab_give_back(&records->slab, handle);
  }
}

/* Does work in proportion to `steps`, so that no small commit is slow. */
static void return_memory(Records *records, size_t steps) {
  for (size_t step = 0; step < steps && step < SHARDS; step++) {
    keymap_shrink(&records->keys, records->slab.host, records->next_shard++ % SHARDS);
  }
  for (size_t step = 0; step < steps && step < records->slab.page_count; step++) {
    if (!slab_is_sparse(&records->slab)) return;
    vacate_page(records, records->next_page++ % records->slab.page_count + 1);
  }
}

void records_commit(Records *records) {
  size_t removed = records->undone;
  for (size_t at = 0; at < records->undo.size; at += sizeof(UndoEntry)) {
    UndoEntry change = *changes_at(records, at);
    if (!change.added) slab_give_back(&records->slab, change.handle);
    removed += !change.added;
  }
  records->undo.size = records->undo_tidy_size = records->removed_bytes = records->undone = 0;
  if (records->undo.capacity > SMALL_UNDO_BYTES) buffer_free(&records->undo, records->slab.host);
  if (!records->slab.taken_bytes && records->slab.page_count > 1) records_clear(records);
  return_memory(records, removed);
}

bool records_are_sound(const Records *records) {
  bool sound = slab_is_sound(&records->slab) && index_is_sound(&records->indexes);
  for (Handle at = 0; (at = slab_next(&records->slab, IN_CURRENT | IN_CLAIMS, at));) {
    Record record, found;
    slab_read(&records->slab, at, &record);
    sound &= records_find(records, &record.key, record.kind, &found) == at;
    sound &= slab_due(&records->slab, at) == record.live_through;
  }
  return sound;
}
