/*
 * A store's part in SQLite's transactions.
 *
 * When two instances of its table are in one transaction, both hear every event from then on, so
 * only the first, the link's listener, is heeded.
 */
#ifndef TTLSTORE_ENROL_H
#define TTLSTORE_ENROL_H

#include "host/registry.h"

/* Makes `table` the listener if there is none. `began` if SQLite called xBegin. */
int enrol_table(Link *link, const void *table, bool began);
/* For an instance that will hear no more. */
void enrol_withdraw(Link *link, const void *table);

int enrol_savepoint(Link *link, const void *table, int level);
void enrol_release(Link *link, const void *table, int level);
void enrol_rollback_to(Link *link, const void *table, int level);
int enrol_sync(Link *link, const void *table);
void enrol_commit(Link *link, const void *table);
void enrol_rollback(Link *link, const void *table);

/* Does a rollback that came while the engine was busy. */
void enrol_settle(Link *link);

#endif
