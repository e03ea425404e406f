/*
 * A store handle ties one engine store to its place in a connection's databases. This file tells
 * about a handle; host/registry.h finds one, and host/access.h leads from it into the engine.
 */
#ifndef TTLSTORE_HOST_HANDLE_H
#define TTLSTORE_HOST_HANDLE_H

#include "host/types.h"

Connection *handle_connection(const StoreHandle *handle);
/* Apart from reading its options, use the store only inside a call of host/access.h. */
TtlStore *handle_store(const StoreHandle *handle);

/* The schema lasts as long as the handle, and the name until the store is renamed. */
const char *handle_schema(const StoreHandle *handle);
const char *handle_name(const StoreHandle *handle);
/* Gives the name of the VFS under the store's database, or "" if that is not open. */
const char *handle_vfs_name(const StoreHandle *handle);
/* No two handles of a connection have the same number. */
uint64_t handle_number(const StoreHandle *handle);

bool handle_is_built_in(const StoreHandle *handle);
bool handle_is_in_main(const StoreHandle *handle);
bool handle_is_in_temp(const StoreHandle *handle);
/* Tells whether the store is in a database that a dqlite node replicates. */
bool handle_is_on_dqlite(const StoreHandle *handle);
bool handle_has_wall_clock(const StoreHandle *handle);
/* Tells whether a call is inside the engine at this moment. */
bool handle_is_busy(const StoreHandle *handle);
/* Gives sqlite3_txn_state() for the store's database, which is negative once that is detached. */
int handle_database_state(const StoreHandle *handle);

/* Gives the place of a statement, which the handle finalizes when its last user has gone. */
sqlite3_stmt **handle_statement(StoreHandle *handle, KeptStatement which);
/* Gives eight bytes for the SQL layer's own notes, which start zeroed. */
void *handle_sql_state(StoreHandle *handle);

/* Turns the engine's status into a result code and a message. This knows the failures of memory and
 * storage; sql/message.h adds the refusals that a user's request can meet. */
int handle_check(StoreHandle *handle, TtlStatus status);

#endif
