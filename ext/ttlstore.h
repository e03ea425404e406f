/*
 * ttlstore for C programs that link it statically. Pass the entry point to
 * sqlite3_auto_extension(), or call it on a connection with NULL for `api`.
 */
#ifndef TTLSTORE_H
#define TTLSTORE_H

#include <sqlite3.h>

#define TTLSTORE_VERSION "0.2.0"

#ifndef TTLSTORE_API
#define TTLSTORE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* On failure, `*error` may be set to a message that the caller frees with sqlite3_free(). */
TTLSTORE_API int sqlite3_ttlstore_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
