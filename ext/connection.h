/*
 * What the extension keeps for one SQLite connection.
 *
 * Functions in ext/ return SQLite result codes. One that fails leaves its message here, for the
 * callback that SQLite called to hand over.
 */
#ifndef TTLSTORE_CONNECTION_H
#define TTLSTORE_CONNECTION_H

#include "ttl.h"

#include <sqlite3ext.h>
#include <string.h>

SQLITE_EXTENSION_INIT3

typedef struct Link Link;

typedef struct {
  bool is_set;
  int64_t ms;
} TestClock;

/* Modules, functions and tables each hold a reference, since SQLite ends them in no fixed order. */
typedef struct {
  sqlite3 *db;
  int references;
  char *error;
  TestClock test_clock;

  Link *links;
  uint64_t naming;     /* changes whenever a name may have come to mean another store */
  Link *planned;       /* the last store that a statement was planned for */
  bool store_missed;   /* a store was not where its link says */
  bool has_idle_links; /* some may belong to stores that are gone */
  bool anchored;       /* anchor.h */
  int64_t last_stamp;
} Connection;

/* Starts with one reference. NULL when out of memory. */
Connection *connection_new(sqlite3 *db);
Connection *connection_retain(Connection *connection);
void connection_release(void *connection);

/* The system's time, or the one that ttl_test_clock() has fixed. */
int64_t connection_time_ms(const Connection *connection);

/* Each sets the message, which gets "ttlstore: " before it, and returns the code. */
int fail(Connection *connection, int code, const char *format, ...);
int fail_as_sqlite_did(Connection *connection);
int fail_for_memory(Connection *connection);
/* Adds to the message. */
void fail_further(Connection *connection, const char *format, ...);

/* Each hands the message over, unless `code` is SQLITE_OK. */
int report_to_table(Connection *connection, sqlite3_vtab *table, int code);
void report_to_function(Connection *connection, sqlite3_context *context, int code);

/* Prepares `*statement` unless it already is. The format is sqlite3_mprintf()'s. */
int statement_prepare(Connection *connection, sqlite3_stmt **statement, const char *format, ...);
/* Steps to the end and resets. */
int statement_run(Connection *connection, sqlite3_stmt *statement);
/* Accepts one that the host has finalized, as some do with all of them before closing. */
void statement_finalize(Connection *connection, sqlite3_stmt **statement);

#endif
