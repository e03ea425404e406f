/*
 * A store's one shadow table, NAME_data: numbered rows for a durable store, and for one in `temp`
 * a single marker row, which names it and lets it see SQLite's rollbacks.
 *
 * Its column names mark it as ours, so a user's table of the same name is never touched.
 */
#ifndef TTLSTORE_SHADOW_H
#define TTLSTORE_SHADOW_H

#include "host/registry.h"

#define SHADOW_SUFFIX "data"
/* In a format, for a schema and a store's name. */
#define SHADOW_TABLE "\"%w\".\"%w_" SHADOW_SUFFIX "\""

typedef enum { SHADOW_ABSENT, SHADOW_FOREIGN, SHADOW_OURS } ShadowState;

/* Goes by the schema as SQLite last read it. */
int shadow_state(Connection *connection, const char *schema, const char *name, ShadowState *state);
/* Makes the table unless it is there, and a marker for a `memory_id` other than 0. */
int shadow_create(Connection *connection, const char *schema, const char *name, int64_t memory_id);
/* Both leave a table that is not ours alone. */
int shadow_rename(Link *link, const char *name);
int shadow_drop(Link *link);
/* Whether the store is certainly no longer in its database. */
bool shadow_is_gone(Link *link);

#endif
