/*
 * Writing the log. An operation emits its records and then flushes them as one row, so storage is
 * never behind when the host commits, whatever became of this connection meanwhile.
 *
 * A row is the previous row's checksum, a byte of flags, the ledger and the frames.
 */
#ifndef TTL_LOG_H
#define TTL_LOG_H

#include "frame.h"

#define ROW_REREAD 1 /* the flag: the catalog or the backups changed with this row */

/* Gives a durable store its first rows, in place of any that it had. */
TtlStatus log_create(TtlStore *store);

/* Empties the tail. */
void log_start_tail(TtlStore *store, int64_t run);
/* Notes the store's position as the tail's newest row, or in an empty one as the row before. */
TtlStatus log_tag_position(TtlStore *store);

/* Applies a record, and in a durable store adds it to the tail. `freed` is for a removal. */
TtlStatus log_emit(TtlStore *store, const Record *record, uint64_t hash, int64_t freed);
/* Emits a version with a new seq, first moving a large value to a row of its own. */
TtlStatus log_emit_new(TtlStore *store, Record *record, uint64_t hash);
/* Closes a head at `time`. */
TtlStatus log_emit_removal(TtlStore *store, const Record *head, uint64_t hash, Reason reason,
                           int64_t time);

/* Writes the row, and compacts a step if the tail is full. */
TtlStatus log_flush(TtlStore *store);
/* The same, but leaves nothing in storage that retention does not need. */
TtlStatus log_flush_thoroughly(TtlStore *store);

#endif
