/*
 * The way into the engine. It sees to it that a call holds the right lock, that the engine has
 * caught up with storage, and that no call enters the engine while another is inside.
 */
#ifndef TTLSTORE_HOST_ACCESS_H
#define TTLSTORE_HOST_ACCESS_H

#include "host/types.h"

/* These surround engine calls when the database is already locked, as it is for a store's table.
 * access_enter() catches up with other connections, and access_resume() only with what this one has
 * done since. After either succeeds, access_leave() must follow; it returns `code`. */
int access_enter(StoreHandle *handle);
int access_resume(StoreHandle *handle);
int access_leave(StoreHandle *handle, int code);
/* This is access_enter(), but it also lets in a write that mends a store too damaged to open. */
int access_enter_damaged(StoreHandle *handle);

/* Has the next call read storage again, whatever the data version says. */
void access_doubt(StoreHandle *handle);

/* These hold the read lock across several calls, for a cursor that SQLite takes none for. They
 * nest, and do nothing for a store in `temp`. */
int access_lock(StoreHandle *handle);
void access_unlock(StoreHandle *handle);

typedef int AccessReader(StoreHandle *handle, void *state);

/* Runs `read` inside the engine from a function, and takes the lock as needed. If it is
 * `repeatable`, it may be run with no lock, and then once more if the cache could not answer. */
int access_read(StoreHandle *handle, AccessReader *read, void *state, bool repeatable);

/* Writes, from inside the engine and under the write lock. It first fills in the system's time. */
TtlStatus access_write(StoreHandle *handle, TtlRequest *request, TtlResult *result);

/* Call this before txn_sync(). It lets a store in `temp` see a rollback that its table missed. */
int access_before_commit(StoreHandle *handle);

#endif
