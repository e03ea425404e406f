/* Adding the extension to a connection. */
#ifndef TTLSTORE_INSTALL_H
#define TTLSTORE_INSTALL_H

#include "host/connection.h"

/* `*connection` lasts until `db` is closed. */
int install_extension(sqlite3 *db, Connection **connection);

#endif
