/* SQLite gives a RETURNING row for an INSERT OR IGNORE on a virtual table even if the table ignored
 * the row, so a caller who lost the race for a lock would be told that it had won. */
#ifndef TTLSTORE_RETURNING_H
#define TTLSTORE_RETURNING_H

#include "link.h"

/* Call this from xUpdate, for a row that met a live key. It fails if SQLite would return the row.
 */
int refuse_false_returning(const Link *link);

#endif
