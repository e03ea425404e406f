#include "backup.h"

#include "clock.h"
#include "rows.h"

#define BACKUPS_PER_ROW 128

typedef struct {
  size_t index;
  Backup backup;
  bool added;
} BackupChange;

size_t ttl_backup_count(const TtlStore *store) {
  return store->backups.size / sizeof(Backup);
}

int64_t ttl_backup_time(const TtlStore *store, size_t index) {
  return time_out(store, backups_all(store)[index].time);
}

/* Backups are in order of time and of seq alike. */
static size_t count_through(const TtlStore *store, int64_t time, int64_t seq) {
  size_t low = 0, high = ttl_backup_count(store);
  while (low < high) {
    size_t middle = (low + high) / 2;
    const Backup *backup = &backups_all(store)[middle];
    if (backup->time <= time && backup->seq <= seq) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

bool backup_holds(const Backup *backup, const Record *record) {
  return record->kind == KIND_VALUE && record->seq <= backup->seq && backup->time <= record->last &&
         (record->end.reason == OPEN || backup->seq < record->end.seq);
}

const Backup *backups_first_holding(const TtlStore *store, const Record *record) {
  size_t first = count_through(store, INT64_MAX, record->seq - 1);
  if (first == ttl_backup_count(store)) return NULL;
  return backup_holds(&backups_all(store)[first], record) ? &backups_all(store)[first] : NULL;
}

size_t backups_count_before_end(const TtlStore *store, const Record *record) {
  return count_through(store, record->last,
                       record->end.reason == OPEN ? MAX_SEQ : record->end.seq - 1);
}

int64_t backups_time_in(const TtlStore *store, int64_t time) {
  for (size_t i = ttl_backup_count(store); store->state.catalog.clock_offset && i; i--) {
    if (backups_all(store)[i - 1].name == time) return backups_all(store)[i - 1].time;
  }
  return time_in(store, time);
}

const Backup *backups_at(const TtlStore *store, int64_t time) {
  size_t count = count_through(store, time, INT64_MAX);
  return count ? &backups_all(store)[count - 1] : NULL;
}

/* The list never gives memory back, so undoing a drop finds room. */
static void change_list(TtlStore *store, const BackupChange *change, bool add) {
  uint8_t *at = store->backups.data + change->index * sizeof(Backup);
  size_t after = store->backups.size - change->index * sizeof(Backup);
  if (add) {
    memmove(at + sizeof(Backup), at, after);
    memcpy(at, &change->backup, sizeof(Backup));
    store->backups.size += sizeof(Backup);
  } else {
    memmove(at, at + sizeof(Backup), after - sizeof(Backup));
    store->backups.size -= sizeof(Backup);
  }
}

static TtlStatus make_change(TtlStore *store, BackupChange change) {
  TRY(buffer_reserve(&store->backups, &store->host, sizeof(Backup)));
  TRY(buffer_append(&store->backup_undo, &store->host, &change, sizeof change));
  change_list(store, &change, change.added);
  store->state.catalog.backup_count = (int64_t)ttl_backup_count(store);
  store->state.step++;
  store->tail.catalog_changed = true;
  return TTL_OK;
}

void backups_undo(TtlStore *store, size_t point) {
  while (store->backup_undo.size > point) {
    BackupChange change;
    store->backup_undo.size -= sizeof change;
    memcpy(&change, store->backup_undo.data + store->backup_undo.size, sizeof change);
    change_list(store, &change, !change.added);
  }
}

static TtlStatus write_list_from(TtlStore *store, size_t index) {
  if (!store->durable) return TTL_OK;
  size_t count = ttl_backup_count(store), at = index - index % BACKUPS_PER_ROW;
  while (at < count) {
    int64_t id = ROW_BACKUPS + (int64_t)(at / BACKUPS_PER_ROW);
    uint8_t body[BACKUPS_PER_ROW * sizeof(Backup)], *out = body;
    for (; at < count && out < body + sizeof body; at++) {
      const Backup *backup = &backups_all(store)[at];
      out = put_fixed(put_fixed(out, (uint64_t)backup->time), (uint64_t)backup->seq);
      out = put_fixed(out, (uint64_t)backup->name);
    }
    TRY(rows_put(store, id, body, (size_t)(out - body), NULL));
  }
  return TTL_OK;
}

TtlStatus backups_add(TtlStore *store, Backup backup) {
  size_t index = ttl_backup_count(store);
  TRY(make_change(store, (BackupChange){index, backup, true}));
  return write_list_from(store, index);
}

TtlStatus backups_drop(TtlStore *store, int64_t from, int64_t to, int64_t *dropped) {
  size_t index = count_through(store, to, INT64_MAX);
  for (*dropped = 0; index && backups_all(store)[index - 1].time >= from; ++*dropped) {
    index--;
    TRY(make_change(store, (BackupChange){index, backups_all(store)[index], false}));
  }
  if (!*dropped) return TTL_OK;
  store->state.catalog.backup_drops++;
  int64_t rows = (store->state.catalog.backup_count + BACKUPS_PER_ROW - 1) / BACKUPS_PER_ROW;
  if (store->durable) TRY(rows_erase(store, ROW_BACKUPS + rows, ROW_DUES - 1));
  return write_list_from(store, index);
}

TtlStatus backups_read(TtlStore *store, const TtlRow *row) {
  Reader reader = reader_of(row->body, row->size);
  while (!reader_done(&reader)) {
    Backup backup = {.time = (int64_t)get_fixed(&reader)};
    backup.seq = (int64_t)get_fixed(&reader);
    backup.name = (int64_t)get_fixed(&reader);
    if (reader.failed || count_through(store, backup.time, backup.seq) < ttl_backup_count(store)) {
      return store_damaged(store, "the list of backups is malformed");
    }
    TRY(buffer_append(&store->backups, &store->host, &backup, sizeof backup));
  }
  return TTL_OK;
}
