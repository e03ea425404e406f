/* What happens to a store when SQLite creates, connects, renames or drops its table. */
#ifndef TTLSTORE_HOST_DDL_H
#define TTLSTORE_HOST_DDL_H

#include "host/types.h"

/* Opens the store for a table's constructor, and sets `*is_new` if it had to be created. The caller
 * releases `*handle` if that is set, even after a failure. */
int ddl_connect(Connection *connection, const char *schema, const char *name,
                const TtlOptions *options, StoreHandle **handle, bool *is_new);
/* Call this before an instance of the table releases its handle. */
void ddl_disconnect(StoreHandle *handle, const void *table);
int ddl_rename(StoreHandle *handle, const char *name);
/* On success, the caller goes on to disconnect. */
int ddl_drop(StoreHandle *handle);

/* This is the module's xShadowName. */
int ddl_is_shadow_suffix(const char *suffix);

#endif
