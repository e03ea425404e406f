/* The methods of table.h that walk a stored table. */
#ifndef TTL_STORED_WALK_H
#define TTL_STORED_WALK_H

#include "store/stored_state.h"

TableCursor *stored_open_cursor(Table *table);
void stored_close_cursor(TableCursor *base);
TtlStatus stored_seek(TableCursor *cursor, const Seek *seek);
TtlStatus stored_next(TableCursor *base, Found *found);
TtlStatus stored_visit_queue(Table *base, Queue queue, int64_t time, int64_t budget, Visitor *visit,
                             void *state);
void stored_recall(Table *table);
TtlStatus stored_visit_all(Table *table, Group group, Visitor *visit, void *state);

/* Opens a cursor, which the caller owns, unless `*cursor` is one already. */
TtlStatus stored_open_if_missing(StoredTable *table, StoredCursor **cursor);

#endif
