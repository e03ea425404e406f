/*
 * Where in a durable store something may have expired, for a connection that has not loaded it all.
 *
 * The buckets are grouped into cells, each with a due that no head's `last` is before. A new head
 * lowers its cell's due; only a KIND_DUE record, from someone who has looked, raises it. The cells
 * are stored whenever the tail is dealt, and read only when something is due.
 */
#ifndef TTL_DUES_H
#define TTL_DUES_H

#include "frame.h"

#define CELLS 4096U
#define CELL_BUCKETS (BUCKETS / CELLS)

/* Makes `store->dues` current. */
TtlStatus dues_load(TtlStore *store);
/* Keeps them so, if they are loaded, for a record that joins the tail. */
void dues_note(TtlStore *store, const Record *record, uint32_t bucket);
/* Stores them, before the tail is dealt. */
TtlStatus dues_save(TtlStore *store);
void dues_forget(TtlStore *store);

/* A cell with the least due, given that they are loaded. */
uint32_t dues_earliest(const TtlStore *store);

/* A carry moves no deadline to before its own time, and only moves them earlier after a restore of
 * an older backup. */
static inline int64_t due_after_carry(int64_t due, const Record *carry) {
  return carry->since < carry->last ? earlier(due, carry->since) : due;
}

static inline Span cell_span(uint32_t cell) {
  return (Span){cell * CELL_BUCKETS, CELL_BUCKETS};
}

#endif
