/* The read lock on a store's database, for calls that SQLite has not taken it for. */
#ifndef TTLSTORE_LOCK_H
#define TTLSTORE_LOCK_H

#include "host/registry.h"

/* These nest. A failure holds nothing. */
int lock_take(Link *link);
void lock_give_up(Link *link);

/* Ends a lockless read's spell without the lock, and fails if anything was committed meanwhile. */
int lock_belatedly(Link *link);

/* SQLite's count of changes to the database, which takes in other connections' under a lock. */
unsigned lock_data_version(const Link *link);

/* PAGER_UNKNOWN if SQLite could not be asked. */
Pager lock_find_pager(Link *link);

#endif
