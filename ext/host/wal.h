/*
 * Telling that nothing has been committed to a WAL database without taking its read lock, which is
 * most of the cost of a get.
 *
 * Every commit rewrites the header of the shared wal-index before it is acknowledged. So while that
 * header stays as it was before a locked read, what that read saw is still the newest state. SQLite
 * documents the header but not this use of it, so anything out of the ordinary takes the lock.
 */
#ifndef TTLSTORE_HOST_WAL_H
#define TTLSTORE_HOST_WAL_H

#include "host/private.h"

/* Finds out whether the main database's header can be relied on. The caller holds the read lock. */
void wal_inspect(WalWatch *watch, Connection *connection);
/* Copies the header. It is false in a transaction, or if the header cannot be relied on. */
bool wal_read_header(const WalWatch *watch, sqlite3 *db, WalHeader *header);

#endif
