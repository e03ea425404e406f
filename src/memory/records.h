/*
 * A set of records in memory, with its indexes and an undo log.
 *
 * A removed record keeps its bytes until records_commit() or records_tidy(), so undoing never needs
 * memory, and an operation may go on reading a record that it has just replaced.
 */
#ifndef TTL_RECORDS_H
#define TTL_RECORDS_H

#include "memory/index.h"
#include "memory/keymap.h"

typedef struct {
  Secret secret;
  Slab slab;
  Keymap keys;
  Indexes indexes;
  uint64_t changes; /* goes up whenever a handle or a rank may have become invalid */
  int64_t last_use;
  Buffer undo;
  size_t undo_tidy_size, removed_bytes; /* its size after the last tidy; those removed since */
  size_t undone;                        /* records that a rollback has taken out */
  uint32_t next_shard, next_page;       /* where returning memory goes on */
} Records;

/* For a zeroed structure, which must then stay where it is. */
void records_init(Records *records, const TtlHost *host);
/* Forgets every record, and the undo log. */
void records_clear(Records *records);
size_t records_memory(const Records *records);

/* Finds the key's current version or claim, or gives 0. */
Handle records_find(const Records *records, const TtlValue *key, Kind kind, Record *record);

/* Copies a record in, as used now. A key has at most one current version and one claim. */
TtlStatus records_add(Records *records, const Record *record);
TtlStatus records_remove(Records *records, Handle handle, const Record *record);

/* Starts keeping times of use, in the order in which the versions were written. */
TtlStatus records_track_use(Records *records);
void records_use(Records *records, Handle handle);

/* Points in the undo log are values of `undo.size`. */
void records_undo(Records *records, size_t point);
void records_commit(Records *records);
/* Bounds the undo log by freeing what came and went after `point`, the newest savepoint. */
void records_tidy(Records *records, size_t point);

bool records_are_sound(const Records *records);

/* A record's rank in its pool's heap: the last time at which nothing need be done about it. */
static inline int64_t record_due(const Record *record) {
  return record_is_current(record) ? record->live_through
                                   : saturating_add(record_outdated_at(record), -1);
}

#endif
