// SQLite calls that fail the run on any error. Formats are those of sqlite3_mprintf.
#ifndef BENCH_SQL_H
#define BENCH_SQL_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

// Every connection that outlives one request gets these, whichever side it is on.
#define SQL_TUNING                                                                                 \
  "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -262144;"           \
  "PRAGMA mmap_size = 2147418112; PRAGMA temp_store = MEMORY;"

sqlite3 *sql_open(const char *path, bool load_ttlstore);
void sql_close(sqlite3 *db);

// Removes a database file and its companions.
void sql_remove(const char *path);

void sql_exec(sqlite3 *db, const char *format, ...);

// Runs statements in which ?1 stands for `number`.
void sql_exec_with(sqlite3 *db, const char *script, int64_t number);

sqlite3_stmt *sql_prepare(sqlite3 *db, const char *sql);

// Whether there is a row.
bool sql_step(sqlite3_stmt *statement);

void sql_reset(sqlite3_stmt *statement);

// The first column of the first row.
int64_t sql_integer(sqlite3 *db, const char *sql);

// Runs a statement to its end. The digest covers the type and bytes of everything returned, in any
// order of rows, and is 0 for no rows.
uint64_t sql_digest(sqlite3_stmt *statement);

#endif
