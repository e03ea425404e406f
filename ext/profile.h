/*
 * What it takes to open a second connection that treats a database as the host's connection does:
 * the same file, VFS, URI parameters and settings. The reaper opens one for each sweep.
 */
#ifndef TTLSTORE_TWIN_H
#define TTLSTORE_TWIN_H

#include "host/connection.h"

typedef struct Twin Twin;

/* Notes the settings as they are now. Fails, with the reason, if a second connection could not
 * safely write to the database. On success the caller frees `*twin` with twin_free(). */
int twin_describe(Connection *host, const char *schema, Twin **twin);
void twin_free(Twin *twin);

/* May be called from any thread. The caller closes `*db`, whatever the result. SQLITE_CANTOPEN
 * also stands for a file that another has replaced. */
int twin_open(const Twin *twin, sqlite3 **db);
/* Whether the host's connection still has the file attached under the same name. The caller must be
 * the only thread that is using that connection. */
bool twin_is_attached(const Twin *twin, sqlite3 *host);

#endif
