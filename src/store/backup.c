/* Searching and changing the list of backups, and storing it in rows. */
#include "store/backup.h"

#define BACKUPS_PER_ROW 120
#define BACKUP_BYTES 32

bool backup_holds(const Backup *backup, const Record *record) {
  return record->kind == KIND_VALUE && record->seq <= backup->seq &&
         backup->time <= record->live_through &&
         (record_is_current(record) || backup->seq < record->end.seq);
}

static size_t backups_before_seq(const TtlStore *store, int64_t seq) {
  size_t low = 0, high = backups_count(store);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (backups_all(store)[middle].seq < seq) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Backup *backups_next_holding(const TtlStore *store, const Record *record, const Backup *after) {
  size_t at =
      after ? (size_t)(after - backups_all(store)) + 1 : backups_before_seq(store, record->seq);
  for (; at < backups_count(store); at++) {
    Backup *backup = &backups_all(store)[at];
    if (backup_holds(backup, record)) return backup;
    if (!record_is_current(record) && backup->seq >= record->end.seq) break;
  }
  return NULL;
}

const Backup *backups_at(const TtlStore *store, int64_t time) {
  const Backup *latest = NULL;
  for (size_t at = backups_count(store); at--;) {
    const Backup *backup = &backups_all(store)[at];
    if (backup->alias == time) return backup;
    if (backup->time <= time && (!latest || backup->time > latest->time)) latest = backup;
  }
  return latest;
}

/* ---- Changing the list ---- */

typedef enum { BACKUP_ADDED, BACKUP_DROPPED, BACKUP_EDITED } BackupChangeKind;

typedef struct {
  BackupChangeKind kind;
  size_t index;
  Backup backup;
} BackupChange;

/* Returns the change that undoes it. The list never gives memory back, so that one finds room. */
static BackupChange apply_backup_change(TtlStore *store, BackupChange change) {
  Backup *at = &backups_all(store)[change.index];
  size_t after = store->backups.size - change.index * sizeof *at;
  if (change.kind == BACKUP_ADDED) {
    memmove(at + 1, at, after);
    *at = change.backup;
    store->backups.size += sizeof *at;
    return (BackupChange){BACKUP_DROPPED, change.index, *at};
  }
  BackupChange undo = {BACKUP_EDITED, change.index, *at};
  *at = change.backup;
  if (change.kind == BACKUP_EDITED) return undo;
  memmove(at, at + 1, after - sizeof *at);
  store->backups.size -= sizeof *at;
  undo.kind = BACKUP_ADDED;
  return undo;
}

/* A durable store reads the list again after a rollback, so it keeps no undo log. */
static TtlStatus change_backups(TtlStore *store, BackupChange change) {
  TRY(buffer_reserve(&store->backups, &store->host, sizeof(Backup)));
  if (!store_is_durable(store))
    TRY(buffer_reserve(&store->backup_undo, &store->host, sizeof change));
  BackupChange undo = apply_backup_change(store, change);
  store->state.catalog.backup_count = (int64_t)backups_count(store);
  if (change.index < store->backups_saved) store->backups_saved = change.index;
  store_note_catalog_change(store);
  return store_is_durable(store)
             ? TTL_OK
             : buffer_append(&store->backup_undo, &store->host, &undo, sizeof undo);
}

void backups_undo(TtlStore *store, size_t point) {
  TTL_ASSERT(!store_is_durable(store) && point <= store->backup_undo.size);
  while (store->backup_undo.size > point) {
    BackupChange undo;
    store->backup_undo.size -= sizeof undo;
    memcpy(&undo, store->backup_undo.data + store->backup_undo.size, sizeof undo);
    apply_backup_change(store, undo);
  }
}

TtlStatus backups_add(TtlStore *store, Backup backup) {
  return change_backups(store, (BackupChange){BACKUP_ADDED, backups_count(store), backup});
}

TtlStatus backups_set_keys(TtlStore *store, const Backup *backup, int64_t keys) {
  BackupChange change = {BACKUP_EDITED, (size_t)(backup - backups_all(store)), *backup};
  change.backup.keys = keys;
  return change_backups(store, change);
}

TtlStatus backups_drop(TtlStore *store, int64_t from, int64_t to, int64_t *dropped) {
  *dropped = 0;
  for (size_t at = backups_count(store); at--;) {
    Backup backup = backups_all(store)[at];
    if ((backup.time < from || backup.time > to) && (backup.alias != from || from != to)) continue;
    TRY(change_backups(store, (BackupChange){BACKUP_DROPPED, at, backup}));
    ++*dropped;
  }
  if (*dropped) store->table->methods->recall(store->table);
  return TTL_OK;
}

/* ---- Counting their keys ---- */

typedef struct {
  const TtlStore *store;
  int64_t *keys;
} BackupTally;

static TtlStatus tally_in_backups(void *state, const Found *found) {
  const BackupTally *tally = state;
  for (const Backup *at = NULL; (at = backups_next_holding(tally->store, &found->record, at));)
    tally->keys[at - backups_all(tally->store)]++;
  return TTL_OK;
}

TtlStatus backups_recount(TtlStore *store, bool *were_right) {
  Table *table = store->table;
  *were_right = true;
  if (!backups_count(store)) return TTL_OK;
  BackupTally tally = {store,
                       allocate_zeroed(&store->host, backups_count(store) * sizeof(int64_t))};
  if (!tally.keys) return TTL_NO_MEMORY;
  TtlStatus status = table->methods->visit_all(table, ALL_CURRENT, tally_in_backups, &tally);
  if (!status) status = table->methods->visit_all(table, ALL_PAST, tally_in_backups, &tally);
  for (size_t i = 0; !status && i < backups_count(store); i++) {
    *were_right &= backups_all(store)[i].keys == tally.keys[i];
    backups_all(store)[i].keys = tally.keys[i];
  }
  store->host.release(tally.keys);
  return status;
}

/* ---- Their rows ---- */

TtlStatus backups_read_row(void *state, const TtlRow *row) {
  TtlStore *store = state;
  Reader reader = reader_of(row->body, row->size);
  while (!reader_done(&reader)) {
    Backup backup = {.time = (int64_t)get_fixed(&reader)};
    backup.seq = (int64_t)get_fixed(&reader);
    backup.keys = (int64_t)get_fixed(&reader);
    backup.alias = (int64_t)get_fixed(&reader);
    if (reader.failed || (uint64_t)(backup.seq | backup.keys) > MAX_SEQ ||
        backups_before_seq(store, backup.seq) < backups_count(store)) {
      return store_damaged(store, "the list of backups is malformed");
    }
    TRY(buffer_append(&store->backups, &store->host, &backup, sizeof backup));
  }
  return TTL_OK;
}

TtlStatus backups_save(TtlStore *store) {
  size_t count = backups_count(store),
         at = store->backups_saved / BACKUPS_PER_ROW * BACKUPS_PER_ROW;
  int64_t id = ROW_BACKUPS + (int64_t)(at / BACKUPS_PER_ROW);
  TRY(rows_erase(&store->rows, id, ROW_VALUES - 1));
  while (at < count) {
    uint8_t body[BACKUPS_PER_ROW * BACKUP_BYTES], *out = body;
    for (; at < count && out < body + sizeof body; at++) {
      const Backup *backup = &backups_all(store)[at];
      out = put_fixed(put_fixed(out, (uint64_t)backup->time), (uint64_t)backup->seq);
      out = put_fixed(put_fixed(out, (uint64_t)backup->keys), (uint64_t)backup->alias);
    }
    TRY(rows_put(&store->rows, id++, slice_between(body, out), NULL));
  }
  store->backups_saved = count;
  return TTL_OK;
}
