/* A table of records that lives in memory: a hash index, an expiry heap and an undo log. */
#ifndef TTL_MEMORY_TABLE_H
#define TTL_MEMORY_TABLE_H

#include "store/table.h"

/* The arguments must outlive it. Gives NULL when out of memory. */
Table *memory_table_open(const TtlHost *host, State *state);
/* Accepts NULL. */
void memory_table_close(Table *table);
/* Forgets every record, in a way that cannot be undone. */
void memory_table_clear(Table *table);
bool memory_table_is_sound(const Table *table);

/* A point to which the records can be put back, until the next commit. */
size_t memory_table_undo_point(const Table *table);
void memory_table_undo(Table *table, size_t point);
void memory_table_commit(Table *table);
/* Bounds the undo log, given the newest point that may still be wanted. */
void memory_table_tidy(Table *table, size_t point);

#endif
