/* Finding damage in a map, and making a whole one from what is left. */
#ifndef TTL_REPAIR_H
#define TTL_REPAIR_H

#include "lsm/map.h"

/* Checks that each run's index, filters and totals agree with its entries, and that no row of the
 * runs' belongs to nothing. */
TtlStatus map_check(Map *map);

/* Sets `*keep` for an entry that is worth saving. It may read rows. */
typedef TtlStatus EntryJudge(void *state, const Entry *entry, bool *keep);

/* Reads what it can, and keeps the keys that `judge` wants and that nothing lost can have replaced
 * or deleted. log_header() is then the last one that could be read. log_commit() must follow. */
TtlStatus map_salvage(Map *map, EntryJudge *judge, void *state);

#endif
