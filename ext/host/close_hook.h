/*
 * A way to hear that the connection is closing, in time to finalize statements.
 *
 * A cached statement that names a store keeps its table connected, so the table's xDisconnect does
 * not come and sqlite3_close() would fail. The anchor is an empty table that nothing cached names.
 */
#ifndef TTLSTORE_ANCHOR_H
#define TTLSTORE_ANCHOR_H

#include "host/connection.h"

int anchor_register(Connection *connection);
/* Whether statements that may name a store can be kept. */
bool anchor_holds(Connection *connection);

#endif
