/*
 * A store's one shadow table, NAME_data: numbered rows for a durable store, and for one in `temp`
 * a single marker row, which names it and lets it see SQLite's rollbacks.
 *
 * Its column names mark it as ours, so a user's table of the same name is never touched.
 */
#ifndef TTLSTORE_SHADOW_H
#define TTLSTORE_SHADOW_H

#include "link.h"

#define SHADOW_SUFFIX "data"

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

/* A failure is TTL_STORAGE, with the code in `link->storage_code`. */
TtlRows shadow_rows(Link *link);

/* `*memory_id` is 0 if there is no marker. */
int marker_find(Connection *connection, const char *name, int64_t *memory_id);
int marker_read_stamp(Link *link, int64_t *stamp);
int marker_write_stamp(Link *link, int64_t stamp);

#endif
