/* Which superseded records are still needed: by history, by a backup, or by an open scan. */
#ifndef TTL_RETENTION_H
#define TTL_RETENTION_H

#include "store/store.h"

bool retention_keeps(const TtlStore *store, const Record *past);
/* Puts `record` in the place of `old`, which may be NULL, unless it is past and no longer needed.
 */
TtlStatus retention_replace(TtlStore *store, const Found *old, const Record *record);
/* Looks at up to `budget` records that history has let go, and drops those that nothing needs. */
TtlStatus retention_prune(TtlStore *store, int64_t budget);

#endif
