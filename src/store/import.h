/* Taking in the records of a store of an older format (upgrade.h), when they are first needed. */
#ifndef TTL_IMPORT_H
#define TTL_IMPORT_H

#include "store/store.h"

/* Converts the store. The host must hold the write lock. */
TtlStatus import_convert(TtlStore *store);
/* Converts it if the host is about to write to it, and otherwise reads it into memory. */
TtlStatus import_for_reading(TtlStore *store);

/* Call before reading a store's table. */
static inline TtlStatus import_if_needed(TtlStore *store) {
  return store->storage == STORAGE_OLD_UNREAD ? import_for_reading(store) : TTL_OK;
}

#endif
