/*
 * A profile is what it takes to open a second connection that treats a database as the host's
 * connection does: the same file, VFS, URI parameters and settings. The reaper opens one for each
 * sweep.
 */
#ifndef TTLSTORE_PROFILE_H
#define TTLSTORE_PROFILE_H

#include "host/types.h"

typedef struct Profile Profile;

/* Notes the settings as they are now. Fails, with the reason, if a second connection could not
 * safely write to the database. On success the caller frees `*profile` with profile_free(). */
int profile_describe(Connection *host, const char *schema, Profile **profile);
void profile_free(Profile *profile);

/* May be called from any thread. The caller closes `*db`, whatever the result. SQLITE_CANTOPEN
 * also stands for a file that another has replaced. */
int profile_open(const Profile *profile, sqlite3 **db);
/* Whether the host's connection still has the file attached under the same name. The caller must be
 * the only thread that is using that connection. */
bool profile_is_attached(const Profile *profile, sqlite3 *host);

#endif
