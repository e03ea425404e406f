/*
 * Writes that arrive after later ones (late=apply).
 *
 * The writer works out what the sorted log would have given, and restates each version that comes
 * out differently, so no reader has to know about order. A late write has the newest seq, which
 * puts it after all others of the same time.
 */
#ifndef TTL_LATE_H
#define TTL_LATE_H

#include "store/operation.h"

/* The same changes as in keys.c, in the middle of a key's history. */
TtlStatus late_set(Write *write, Record *version);
TtlStatus late_delete(Write *write, bool *was_live);
TtlStatus late_renew(Write *write, bool *is_live);

/* Records a delete, or a renew of a key with this ttl, for late arrivals to find. */
TtlStatus late_mark(Write *write, const TtlValue *key, Kind kind, int64_t ttl);

#endif
