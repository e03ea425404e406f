// The least that a virtual table can do: it stores nothing that could be found again.
//
//   REPLACE INTO bare(key, now, value, ttl)  appends the key and value to the table `queue`
//   SELECT value FROM bare WHERE key = ? ... gives one fixed value
//   SELECT count(*) FROM bare WHERE now = ?  steps through `keys` rows
#ifndef BENCH_BARE_H
#define BENCH_BARE_H

#include "cache.h"

// Creates both tables where the layout puts a store. Without history the queue stays short.
void bare_create(sqlite3 *db, const Layout *layout, size_t keys);

#endif
