/* Views: what a read at some time is shown, and finding a key's version in one. */
#ifndef TTL_VIEW_H
#define TTL_VIEW_H

#include "store/store.h"

typedef struct {
  enum {
    VIEW_PRESENT, /* current versions that have not expired by `time`, whenever they started */
    VIEW_PAST,    /* history */
    VIEW_BACKUP
  } kind;
  int64_t time;
  Backup backup;
} View;

/* Refuses a time that history does not cover. */
TtlStatus view_at(TtlStore *store, const TtlWhen *when, View *view);
bool view_shows(const View *view, const Record *record);
/* `is_read` is for a caller's look-up rather than a write's. */
TtlStatus view_find(TtlStore *store, const View *view, const TtlValue *key, bool is_read,
                    Found *found);
/* The same for a look-up that is a hit or a miss, and a use. */
TtlStatus view_look_up(TtlStore *store, const View *view, const TtlValue *key, Found *found);
TtlStatus view_count(TtlStore *store, const View *view, int64_t *count);

static inline View view_of_present(int64_t time) {
  return (View){.kind = VIEW_PRESENT, .time = time};
}

static inline View view_of_backup(const Backup *backup) {
  return (View){VIEW_BACKUP, backup->time, *backup};
}

#endif
