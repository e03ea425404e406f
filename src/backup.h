/*
 * The list of backups. A backup is only a time and a seq: it holds the versions that were open at
 * that seq and live at that time, and retention keeps those for as long as it exists.
 */
#ifndef TTL_BACKUP_H
#define TTL_BACKUP_H

#include "store.h"

typedef struct {
  int64_t time, seq;
  int64_t name; /* its time as its taker was told it, before any later step of the clock */
} Backup;

bool backup_holds(const Backup *backup, const Record *record);
/* The oldest backup that holds a version, or NULL. Any others that do come straight after. */
const Backup *backups_first_holding(const TtlStore *store, const Record *record);
/* How many backups were taken before a version ended. */
size_t backups_count_before_end(const TtlStore *store, const Record *record);
/* The store's time that a caller means by a backup's. */
int64_t backups_time_in(const TtlStore *store, int64_t time);
/* The newest backup at or before `time`, or NULL. */
const Backup *backups_at(const TtlStore *store, int64_t time);

TtlStatus backups_add(TtlStore *store, Backup backup);
/* Drops those from `from` to `to`. */
TtlStatus backups_drop(TtlStore *store, int64_t from, int64_t to, int64_t *dropped);
/* Points in the undo log are values of `backup_undo.size`. */
void backups_undo(TtlStore *store, size_t point);

/* Appends the backups in the next of their rows. */
TtlStatus backups_read(TtlStore *store, const TtlRow *row);

static inline const Backup *backups_all(const TtlStore *store) {
  return (const Backup *)(const void *)store->backups.data;
}

#endif
