/*
 * Creating, finding, renaming and dropping a store's one shadow table, NAME_data.
 *
 * For a durable store it holds the engine's numbered rows. For one in `temp` it holds a single
 * marker row, whose id identifies the store and whose stamp lets it see SQLite's rollbacks.
 *
 * Its column names mark it as ours, so a user's table of the same name is never touched.
 */
#ifndef TTLSTORE_HOST_SHADOW_H
#define TTLSTORE_HOST_SHADOW_H

#include "host/private.h"

#define SHADOW_SUFFIX "data"
/* This stands in a format, and takes a schema and a store's name. */
#define SHADOW_TABLE "\"%w\".\"%w_" SHADOW_SUFFIX "\""

typedef enum { SHADOW_ABSENT, SHADOW_FOREIGN, SHADOW_OURS } ShadowState;

/* This goes by the schema as SQLite last read it. */
int shadow_state(Connection *connection, const char *schema, const char *name, ShadowState *state);
/* Makes the table unless it is there, with a marker row if `marker_id` is not 0. */
int shadow_create(Connection *connection, const char *schema, const char *name, int64_t marker_id);
/* Gives the marker's id for a store in `temp`, or 0 if it has no marker. */
int shadow_find_marker(Connection *connection, const char *name, int64_t *marker_id);
/* Both leave a table that is not ours alone. */
int shadow_rename(StoreHandle *handle, const char *name);
int shadow_drop(StoreHandle *handle);
/* Tells whether the store is certainly no longer in its database. */
bool shadow_is_gone(StoreHandle *handle);

#endif
