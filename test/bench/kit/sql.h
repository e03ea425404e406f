// SQLite calls that fail the run on any error.
#ifndef BENCH_SQL_H
#define BENCH_SQL_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

sqlite3 *sql_open(const char *path, bool load_ttlstore);
void sql_close(sqlite3 *db);

// Removes a database file and its companions.
void sql_remove(const char *path);

// Copies a database page for page and syncs the copy, so that no timed commit has to.
void sql_copy(const char *from, const char *to);

// The format is that of sqlite3_mprintf.
void sql_exec(sqlite3 *db, const char *format, ...);

sqlite3_stmt *sql_prepare(sqlite3 *db, const char *sql);

// Tells whether there is a row.
bool sql_step(sqlite3_stmt *statement);

void sql_reset(sqlite3_stmt *statement);

// Gives the first column of the first row.
int64_t sql_integer(sqlite3 *db, const char *sql);

// Runs a statement to its end. The digest covers the type and bytes of everything returned, in any
// order of rows, and is 0 for no rows.
uint64_t sql_digest(sqlite3_stmt *statement);

// Runs statements in which ?2 stands for `time`, and adds up their digests. NULL is an empty
// script.
uint64_t sql_script(sqlite3 *db, const char *script, int64_t time);

#endif
