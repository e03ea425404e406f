/* The table-valued function ttl_history([store]), which lists the kept versions of each key. */
#ifndef TTLSTORE_SQL_HISTORY_TABLE_H
#define TTLSTORE_SQL_HISTORY_TABLE_H

#include "host/types.h"

int history_table_register(Connection *connection);

#endif
