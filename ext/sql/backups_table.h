/* The table-valued function ttl_backups([store]). It copies its few rows when it starts. */
#ifndef TTLSTORE_SQL_BACKUPS_TABLE_H
#define TTLSTORE_SQL_BACKUPS_TABLE_H

#include "host/types.h"

int backups_table_register(Connection *connection);

#endif
