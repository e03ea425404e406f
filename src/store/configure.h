/* The operations on a store as a whole: changing its options, emptying it, and sweeping it. */
#ifndef TTL_CONFIGURE_H
#define TTL_CONFIGURE_H

#include "store/operation.h"

TtlStatus op_configure(Write *write);
TtlStatus op_reset(Write *write);
TtlStatus op_sweep(Write *write);

#endif
