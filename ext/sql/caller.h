/* Two checks that xUpdate makes on the statement that called it, about which SQLite tells it
 * nothing. */
#ifndef TTLSTORE_SQL_CALLER_H
#define TTLSTORE_SQL_CALLER_H

#include "host/types.h"

/* Call this for a row that met a live key. Under OR IGNORE, SQLite would give a RETURNING row even
 * so, and a caller who lost the race for a lock would be told that it had won. */
int caller_refuse_false_returning(const StoreHandle *handle);

/* Fails if the row comes from a trigger. `op` is for the message. */
int caller_refuse_trigger(const StoreHandle *handle, const char *op);

#endif
