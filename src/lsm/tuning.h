/*
 * The sizes that the map works with. They are not part of the format.
 *
 * Tests define a tiny TTL_NODE_BYTES, so that a few keys go through flushes, merges and misses.
 */
#ifndef TTL_TUNING_H
#define TTL_TUNING_H

#ifdef TTL_NODE_BYTES
#define TUNED(usual, tiny) (tiny)
#else
#define TUNED(usual, tiny) (usual)
#endif

/* A block is the largest row that stays within one page of SQLite's default size. */
#define BLOCK_BYTES TUNED(4040, TTL_NODE_BYTES)
/* Every new connection reads the log, but each halving of it costs writes a third of a merge. */
#define WRITE_BUFFER_BYTES TUNED(64 << 10, 4 * TTL_NODE_BYTES)
/* One call that writes a great deal needs no log, so it can gather more before each flush. */
#define BULK_BUFFER_BYTES TUNED(1 << 20, 12 * TTL_NODE_BYTES)
/* More runs to a tier mean fewer merges for a write, and more runs for a read. */
#define RUNS_PER_TIER TUNED(8, 3)
/* For each byte flushed, the unfinished merges together read this many. */
#define MERGE_PACE TUNED(8, 4)
/* Everything is merged once the newer runs reach this share of the oldest, in hundredths. It bounds
 * the space that replaced entries take. */
#define NEWER_RUNS_PERCENT 60
/* A store this small is not worth a merge just to save space. */
#define TOLERATED_BYTES TUNED(1 << 20, 16 * TTL_NODE_BYTES)
/* A connection that misses more flushes than this must empty its cache. */
#define CHANGE_LISTS TUNED(128, 4)
/* A cursor that has passed this many deleted entries in a row looks for their end by counting. */
#define DELETED_BEFORE_LEAPING TUNED(256, 6)
#define DEFAULT_CACHE_BYTES TUNED(32 << 20, 48 * TTL_NODE_BYTES)

#endif
