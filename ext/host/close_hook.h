/*
 * A way to hear that the connection is closing, in time to finalize statements.
 *
 * A kept statement that names a store keeps its table connected, so the table's xDisconnect never
 * comes and sqlite3_close() would fail. The hook is an empty table that no kept statement names, so
 * its xDisconnect does come. statement_set_close_hook() connects it.
 */
#ifndef TTLSTORE_HOST_CLOSE_HOOK_H
#define TTLSTORE_HOST_CLOSE_HOOK_H

#include "host/types.h"

int close_hook_register(Connection *connection);

#endif
