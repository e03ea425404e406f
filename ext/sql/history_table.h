/* The table-valued functions that scan a store's past: ttl_history([store]) lists the kept versions
 * of each key, and ttl_backup_keys(backup_time[, store]) the keys that a backup holds. */
#ifndef TTLSTORE_SQL_HISTORY_TABLE_H
#define TTLSTORE_SQL_HISTORY_TABLE_H

#include "host/types.h"

int history_table_register(Connection *connection);

#endif
