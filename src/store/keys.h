/* The operations on one key's value. */
#ifndef TTL_KEYS_H
#define TTL_KEYS_H

#include "store/operation.h"

TtlStatus op_set(Write *write);
TtlStatus op_insert(Write *write);
TtlStatus op_add(Write *write);
TtlStatus op_fill(Write *write);
TtlStatus op_update(Write *write);
TtlStatus op_delete(Write *write);
TtlStatus op_take(Write *write);
TtlStatus op_renew(Write *write);
TtlStatus op_incr(Write *write);

#endif
