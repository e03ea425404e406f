/* The operations on backups. backup.h keeps their list. */
#ifndef TTL_RESTORE_H
#define TTL_RESTORE_H

#include "store/operation.h"

TtlStatus op_backup(Write *write);
TtlStatus op_drop_backup(Write *write);
TtlStatus op_restore(Write *write);

#endif
