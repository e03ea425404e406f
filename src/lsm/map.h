/*
 * An ordered, counted map from bytes to bytes, stored as a log-structured merge tree in the host's
 * rows. It knows nothing of what its keys mean, and its caller knows nothing of what is in memory.
 *
 * A change goes to the write buffer, and from there to the log (log.h). A full buffer becomes a run
 * (run.h), and runs are merged (merge.h). cursor.h walks the keys, and repair.h checks them.
 */
#ifndef TTL_MAP_H
#define TTL_MAP_H

#include "lsm/entry.h"
#include "lsm/storage.h"

typedef struct Map Map;

/* The arguments must outlive it. It is empty until log_read(). Gives NULL when out of memory. */
Map *map_open(const TtlHost *host, Rows *rows, TtlCache *cache, StemLength *stem_length);
void map_close(Map *map);
/* Forgets everything, as if it had just been opened. */
void map_forget(Map *map);
size_t map_memory(const Map *map);

/* Looks up a key that has a stem. `value` is valid until the next call on any map of the cache.
 * With `remember`, the answer is worth caching. */
TtlStatus map_get(Map *map, Slice key, bool remember, Slice *value, bool *exists);
/* Copies a row of `size` bytes that belongs to a key, and caches it until the key changes. No other
 * key may have a row of that id meanwhile. */
TtlStatus map_fetch(Map *map, Slice key, int64_t id, uint8_t *body, size_t size);
/* `entry->existed` must be the truth, or every count is wrong from then on. */
TtlStatus map_put(Map *map, const Entry *entry);

/* How many keys there are before `key`. */
TtlStatus map_count_before(Map *map, Slice key, int64_t *count);
TtlStatus map_count(Map *map, int64_t *count);

#endif
