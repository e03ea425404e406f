/*
 * ttl_repair(): making a damaged store whole.
 *
 * The map keeps the records that can be read and trusted. Everything else follows from those, so
 * the indexes, the counts and the backups' sizes are made afresh.
 */
#ifndef TTL_REBUILD_H
#define TTL_REBUILD_H

#include "store/store.h"

/* For a durable store, which need not have been refreshed. durable_save() must follow. */
TtlStatus rebuild_store(TtlStore *store);

#endif
