/* The host's rows, with checksums, and which ids hold what. doc/format.md has the layout. */
#ifndef TTL_ROWS_H
#define TTL_ROWS_H

#include "base/hash.h"

#define ROW_CATALOG 0
#define ROW_MANIFEST 1
#define ROW_BACKUPS 2                 /* and those after */
#define ROW_VALUES (INT64_C(1) << 51) /* plus record_value_seq() */
#define ROW_CHANGES (INT64_C(1) << 53)
#define ROW_RUNS (INT64_C(1) << 54)
#define ROW_LOG (INT64_C(1) << 55) /* plus the row's number; last, so that it appends cheaply */

typedef struct {
  TtlRows host_rows;
  TtlFault *fault;
  uint64_t writes; /* counts the calls that may have changed a row */
} Rows;

/* Like TtlRows, but a row whose checksum is wrong is an error, and TTL_STOPPED is none. */
TtlStatus rows_read(Rows *rows, int64_t first, int64_t last, TtlRowVisitor *visit, void *state);
/* The same, but passes over the rows whose checksum is wrong. */
TtlStatus rows_read_sound(Rows *rows, int64_t first, int64_t last, TtlRowVisitor *visit,
                          void *state);
/* A row that must be there. */
TtlStatus rows_read_one(Rows *rows, int64_t id, TtlRowVisitor *visit, void *state);
/* Copies a row that must be there and have this size. */
TtlStatus rows_fetch(Rows *rows, int64_t id, uint8_t *body, size_t size);
/* Succeeds only where rows_fetch() would, with no need of room for the copy. */
TtlStatus rows_verify(Rows *rows, int64_t id, size_t size);
TtlStatus rows_count(Rows *rows, int64_t first, int64_t last, int64_t *count);

/* `sum` receives the checksum, and may be NULL. */
TtlStatus rows_put(Rows *rows, int64_t id, Slice body, uint64_t *sum);
/* The same for the id after the highest. */
TtlStatus rows_append(Rows *rows, int64_t id, Slice body, uint64_t *sum);
TtlStatus rows_erase(Rows *rows, int64_t first, int64_t last);

static inline TtlStatus rows_damaged(const Rows *rows, const char *damage) {
  rows->fault->damage = damage;
  return TTL_CORRUPT;
}

#endif
