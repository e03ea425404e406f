/* Every change to the state of a store handle, whose three parts are listed in host/private.h. */
#ifndef TTLSTORE_HOST_LIFECYCLE_H
#define TTLSTORE_HOST_LIFECYCLE_H

#include "host/private.h"

typedef enum {
  /* A call goes into the engine and out again. */
  ON_ENTER,
  ON_ENTER_UNLOCKED,
  ON_LATE_LOCK,
  ON_OVERTAKEN,
  ON_LEAVE,
  /* The engine's picture of storage is questioned or confirmed. */
  ON_DOUBT,
  ON_REVALIDATED,
  ON_WRITE_LOCK_SEEN,
  /* The store joins SQLite's transaction and leaves it. */
  ON_JOIN,
  ON_LATE_JOIN,
  ON_ROLLBACK_DURING_CALL,
  ON_TRANSACTION_END
} HandleEvent;

void lifecycle_apply(StoreHandle *handle, HandleEvent event);

#endif
