/*
 * The list of backups. It is in order of seq, which is also the order of time unless the wall clock
 * has stepped back. A pointer into it is valid until it changes.
 */
#ifndef TTL_BACKUP_H
#define TTL_BACKUP_H

#include "store/store.h"

static inline size_t backups_count(const TtlStore *store) {
  return store->backups.size / sizeof(Backup);
}

static inline Backup *backups_all(const TtlStore *store) {
  return (Backup *)(void *)store->backups.data;
}

/* NULL if there is none. */
static inline const Backup *backups_newest(const TtlStore *store) {
  return store->backups.size ? &backups_all(store)[backups_count(store) - 1] : NULL;
}

bool backup_holds(const Backup *backup, const Record *record);
/* The first backup after `after` that holds a version, or NULL. Start with NULL. */
Backup *backups_next_holding(const TtlStore *store, const Record *record, const Backup *after);
/* The latest backup at or before `time`, or NULL. */
const Backup *backups_at(const TtlStore *store, int64_t time);

TtlStatus backups_add(TtlStore *store, Backup backup);
TtlStatus backups_drop(TtlStore *store, int64_t from, int64_t to, int64_t *dropped);
TtlStatus backups_set_keys(TtlStore *store, const Backup *backup, int64_t keys);
/* For a store in memory. Points in the undo log are values of `backup_undo.size`. */
void backups_undo(TtlStore *store, size_t point);

/* Reads the whole store to count each backup's keys. `*were_right` if no count changes. */
TtlStatus backups_recount(TtlStore *store, bool *were_right);

/* A TtlRowVisitor for a store, which appends the backups in one of their rows. */
TtlStatus backups_read_row(void *store, const TtlRow *row);
/* Writes the rows of all that come after the first `backups_saved`. */
TtlStatus backups_save(TtlStore *store);

#endif
