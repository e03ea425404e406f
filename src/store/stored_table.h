/* A table of records that lives in an ordered map (lsm/map.h), laid out as layout.h says. */
#ifndef TTL_STORED_TABLE_H
#define TTL_STORED_TABLE_H

#include "lsm/map.h"
#include "store/table.h"

/* The arguments must outlive it. Gives NULL when out of memory. */
Table *stored_table_open(const TtlHost *host, State *state, Rows *rows, TtlCache *cache);
/* Accepts NULL. */
void stored_table_close(Table *table);
Map *stored_table_map(const Table *table);

/* Copies the large value of a current version through the cache. */
TtlStatus stored_table_fetch(Table *table, const Record *record, uint8_t *bytes);

/* A write tells storage which keys this connection has read. Those reads came before it, so it
 * reserves their seqs when it starts, and passes them on once it is sure to go ahead. */
void stored_table_reserve_uses(Table *table);
TtlStatus stored_table_pass_uses(Table *table);
/* After a commit. */
void stored_table_forget_uses(Table *table);

#endif
