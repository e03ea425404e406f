/* The host's rows, checksummed, and which ids hold what. doc/format.md has the layout. */
#ifndef TTL_ROWS_H
#define TTL_ROWS_H

#include "store.h"

#define ROW_CATALOG 0
#define ROW_ROOT 1
#define ROW_BACKUPS 2 /* and those after */
#define ROW_DUES (ROW_NODES - 1)
#define ROW_NODES (INT64_C(1) << 50)
#define ROW_RUNS (INT64_C(3) << 49)
#define ROW_VALUES (INT64_C(1) << 51) /* plus the version's seq */
#define ROW_LOG (INT64_C(1) << 52)    /* plus the row's number; last, so that it appends cheaply */

/* Like TtlRows, but a visitor only sees rows whose checksum is right. */
TtlStatus rows_read(TtlStore *store, int64_t first, int64_t last, TtlRowVisitor *visit,
                    void *state);
/* A row that must be there. */
TtlStatus rows_read_one(TtlStore *store, int64_t id, TtlRowVisitor *visit, void *state);
/* `sum` may be NULL. */
TtlStatus rows_put(TtlStore *store, int64_t id, const uint8_t *body, size_t size, uint64_t *sum);
TtlStatus rows_erase(TtlStore *store, int64_t first, int64_t last);

/* A run is a label and then 16 slices. */
static inline int64_t label_row(int64_t run) {
  return ROW_RUNS + run * 32;
}

static inline int64_t slice_row(int64_t run, uint32_t child) {
  return label_row(run) + 1 + child;
}

/* The row of a large value. */
static inline int64_t value_row(const Record *record) {
  return ROW_VALUES + record->seq;
}

TtlStatus rows_erase_value(TtlStore *store, const Record *record);
/* A record's value, from its own row if it has one. */
TtlStatus rows_fetch_value(TtlStore *store, const Record *record, TtlResult *result);

#endif
