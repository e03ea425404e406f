/*
 * The log, which makes a map's changes durable and lets other connections follow them.
 *
 * Each write appends one row before it returns, so the host's own journal makes it atomic. A row is
 * the checksum of the row before, the caller's header, and entries. A flush starts the log afresh,
 * and leaves a list of the hashes of the keys that changed, so that a connection which missed some
 * rows need forget only those keys.
 */
#ifndef TTL_LOG_H
#define TTL_LOG_H

#include "lsm/map.h"

/* Starts an empty map in memory, whose first log_commit() stores it. */
void log_create(Map *map);

/* Applies the rows after the last one seen. If that one has gone, or memory has changes that were
 * never logged, `*followed` is false and log_read() must come next. */
TtlStatus log_follow(Map *map, bool *followed);
/* Reads the manifest and the whole log. */
TtlStatus log_read(Map *map);
/* For a damaged map: keeps only the rows after the last one lost, and says whether any was. */
TtlStatus log_read_remains(Map *map, bool *has_lost_rows);
/* The header of the last row read. */
Slice log_header(const Map *map);
/* Counts the rows ever written. */
int64_t log_position(const Map *map);

/* Bounds the memory of a write that makes many changes. Call it between them. */
TtlStatus log_spill(Map *map);
/* Stores the changes since the last commit. With `compact` it also merges all runs, so that no row
 * holds anything that was replaced or deleted. */
TtlStatus log_commit(Map *map, Slice header, bool compact);

#endif
