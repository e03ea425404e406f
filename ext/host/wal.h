/*
 * Telling that nothing has been committed to a WAL database, without taking its read lock, which
 * is most of the cost of a get.
 *
 * Every commit rewrites the header of the shared wal-index before it is acknowledged. So while that
 * header stays as it was before a locked read, what that read saw is still the newest state. SQLite
 * documents the header but not this use of it, so anything out of the ordinary takes the lock.
 */
#ifndef TTLSTORE_WAL_H
#define TTLSTORE_WAL_H

#include "host/connection.h"

typedef struct {
  uint32_t words[12];
} WalHeader;

/* For the main database. Zeroed, it knows nothing. */
typedef struct {
  int locked_reads;
  const void *journal; /* the pager's journal or WAL file when the mode was last asked for */
  bool is_usable;
  bool is_armed;
  WalHeader header;
  unsigned data_version; /* of the locked read that followed the copying of `header` */
} WalWatch;

/* Copies the header. False in a transaction, or if it cannot be relied on. */
bool wal_read_header(const WalWatch *watch, sqlite3 *db, WalHeader *header);
/* Under the read lock, finds out whether the header can be relied on from now. */
void wal_inspect(WalWatch *watch, Connection *connection);

#endif
