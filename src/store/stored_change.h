/* Changing a stored table. */
#ifndef TTL_STORED_CHANGE_H
#define TTL_STORED_CHANGE_H

#include "store/table.h"

/* The `replace` method of table.h. */
TtlStatus stored_replace(Table *base, const Found *found, const Record *given, bool is_outdated);
/* Adds the index entries of a record that is already in its home. */
TtlStatus stored_index(Table *table, const Record *record);

#endif
