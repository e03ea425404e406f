/* The read lock on a store's database, for calls that SQLite has not already taken it for. */
#ifndef TTLSTORE_HOST_LOCK_H
#define TTLSTORE_HOST_LOCK_H

#include "host/private.h"

/* These calls nest. A failure holds nothing. */
int lock_take(StoreHandle *handle);
void lock_release(StoreHandle *handle);

/* Takes the lock for a read that began without it. It fails if anything was committed meanwhile. */
int lock_take_late(StoreHandle *handle);

/* Gives SQLite's count of changes to the database. That takes in other connections' commits only
 * when a lock is taken. */
unsigned lock_data_version(const StoreHandle *handle);
/* Tells whether the database may be in a shared cache, where SQLite also locks single tables. */
bool lock_may_share_pager(StoreHandle *handle);

#endif
