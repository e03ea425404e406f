/* Claims: the right to refresh a key. One is a current record like any other, so it expires. */
#ifndef TTL_CLAIM_H
#define TTL_CLAIM_H

#include "store/operation.h"

TtlStatus op_claim(Write *write);
TtlStatus op_release(Write *write);

/* Whether a claim of the key at `now` would be granted. */
TtlStatus claim_is_free(TtlStore *store, const TtlValue *key, int64_t now, int64_t window,
                        bool *is_free);
/* Whether the request's token holds the claim on its key. */
TtlStatus claim_is_held(const Write *write, bool *is_held);
/* Ends any claim on the key. */
TtlStatus claim_void(TtlStore *store, const TtlValue *key);

#endif
