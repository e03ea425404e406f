/* Two checks that xUpdate makes on the statement that called it, about which SQLite tells it
 * nothing. */
#ifndef TTLSTORE_CALLER_H
#define TTLSTORE_CALLER_H

#include "host/registry.h"

/* Call this for a row that met a live key. Under OR IGNORE, SQLite would give a RETURNING row even
 * so, and a caller who lost the race for a lock would be told that it had won. */
int refuse_false_returning(const Link *link);

/* Fails if the row comes from a trigger. `op` is for the message. */
int refuse_trigger(const Link *link, const char *op);

#endif
