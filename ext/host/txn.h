/*
 * A store's part in SQLite's transactions. The table's callbacks pass each event on to the engine.
 *
 * After a schema change, two instances of one table can be in a transaction, and both hear every
 * event. So only the first, which is the transaction's owner, is listened to. `table` is the
 * instance that SQLite called.
 */
#ifndef TTLSTORE_HOST_TXN_H
#define TTLSTORE_HOST_TXN_H

#include "host/types.h"

int txn_begin(StoreHandle *handle, const void *table);
/* Joins the transaction if need be, for a table that was created in it and so gets no xBegin. */
int txn_join_late(StoreHandle *handle, const void *table);
/* Call this for an instance that will hear no more. */
void txn_withdraw(StoreHandle *handle, const void *table);

int txn_savepoint(StoreHandle *handle, const void *table, int level);
void txn_release(StoreHandle *handle, const void *table, int level);
void txn_rollback_to(StoreHandle *handle, const void *table, int level);
int txn_sync(StoreHandle *handle, const void *table);
void txn_commit(StoreHandle *handle, const void *table);
void txn_rollback(StoreHandle *handle, const void *table);

/* Tells whether the store has begun in a transaction that outlasts the running statement. A
 * function can then write to it directly, since the write lock is held and any rollback will be
 * heard. */
bool txn_is_open(const StoreHandle *handle);
/* Carries out a rollback that came while a call was inside the engine, if there was one. */
void txn_finish_rollback(StoreHandle *handle);

#endif
