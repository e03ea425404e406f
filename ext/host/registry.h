/*
 * The lifetime of a connection's state and of its store handles, and finding a store by name.
 *
 * SQLite disconnects and reconnects tables at every schema change, and may keep two instances of
 * one at once. So handles belong to the connection. Tables, cursors and running calls are only
 * their users, and each gives its handle up with registry_release().
 */
#ifndef TTLSTORE_HOST_REGISTRY_H
#define TTLSTORE_HOST_REGISTRY_H

#include "host/types.h"

/* Makes a connection's state, with one reference and that many zeroed bytes for the SQL layer. It
 * gives NULL when out of memory. */
Connection *registry_new_connection(sqlite3 *db, size_t sql_state_bytes,
                                    const ReaperMethods *reaper);
Connection *registry_retain_connection(Connection *connection);
/* The last release closes every store. This has the type of SQLite's destructors. */
void registry_release_connection(void *connection);
/* Registers a module, which holds a reference to the connection and has it as its client data. */
int registry_add_module(Connection *connection, const char *name, const sqlite3_module *module);

/* Finds or makes the handle for a table that SQLite is connecting, and adds a user. `marker_id` is
 * 0 except in `temp`. */
int registry_open(Connection *connection, const char *schema, const char *name, int64_t marker_id,
                  const TtlOptions *options, StoreHandle **handle);
/* Finds a store by the name that a user gave, or the built-in one for NULL, and adds a user. */
int registry_find(Connection *connection, const char *name, StoreHandle **handle);
/* This accepts NULL. */
void registry_release(StoreHandle *handle);
/* Gives any handle that has a user, or NULL. It adds none. */
StoreHandle *registry_any_in_use(const Connection *connection);

int registry_rename(StoreHandle *handle, const char *name);
/* Frees the handles of stores that have gone for good. */
void registry_collect(Connection *connection);

/* Call this from every xBestIndex, with NULL for a table that is no store's own. It is how
 * registry_find() learns which store SQLite takes a name to mean. */
void registry_note_plan(Connection *connection, StoreHandle *handle);

/* registry_find() remembers names, but a store may since have been dropped, detached or rolled
 * back. Work that fails for that reason notes it. The second call then returns true, once, and
 * forgets all names, so that it is worth trying again. */
void registry_note_missing_store(Connection *connection);
bool registry_forget_stale_names(Connection *connection);

#endif
