/* The steps by which versions start, are renewed and end, which all the writing operations share.
 */
#ifndef TTL_VERSIONS_H
#define TTL_VERSIONS_H

#include "store/store.h"

/* A record's value, from its own row if it has one. */
TtlStatus version_fetch_value(TtlStore *store, const Record *record, TtlResult *result);
/* The same for a record that was just looked up by its key, whose value is worth caching. */
TtlStatus version_fetch_hot_value(TtlStore *store, const Record *record, TtlResult *result);
/* Copies the bytes of such a value, unless the result owns them already. */
TtlStatus version_own_value(TtlStore *store, TtlResult *result);

/* These two take place at the store's clock. */

/* Gives `version` the next seq, and makes it current in place of `current`, if that exists. */
TtlStatus version_start(TtlStore *store, const Found *current, Record *version);
/* Ends a current version or claim. */
TtlStatus version_end(TtlStore *store, const Found *current, Reason reason);

/* Gives a version a new deadline and ending, and keeps the old for any backup that holds it. */
TtlStatus version_renew(TtlStore *store, const Found *found, int64_t live_through, Ending end);

#endif
