/* Adding the extension's functions, tables and collations to a connection. */
#ifndef TTLSTORE_SQL_INSTALL_H
#define TTLSTORE_SQL_INSTALL_H

#include "host/types.h"

/* `*connection` lasts until `db` is closed. */
int install_extension(sqlite3 *db, const ReaperMethods *reaper, Connection **connection);

#endif
