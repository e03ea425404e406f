/* What writes owe to the scans of ttl.h. */
#ifndef TTL_SCAN_H
#define TTL_SCAN_H

#include "store.h"

/* Has each scan fetch the large value of the row that it is on, before a write can remove it. */
TtlStatus scans_secure_values(TtlStore *store);

#endif
