/* The operations that take things out of history: all of one key, or all after one time. */
#ifndef TTL_ERASE_H
#define TTL_ERASE_H

#include "store/operation.h"

TtlStatus op_forget(Write *write);
TtlStatus op_rewind(Write *write);

#endif
