/* What the extension keeps for one SQLite connection. */
#ifndef TTLSTORE_CONNECTION_H
#define TTLSTORE_CONNECTION_H

#include "host/loan.h"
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
  Loan loans[LOANS];

  bool has_wall_clock;        /* Some store has been seen to have it (declaration.h). */
  int64_t scan_present;       /* The collations read 'now' as this, the latest scan's present. */
  uint64_t unread_comparands; /* This counts the texts that the collations could not read. */
  int collation_failure;      /* A collation cannot fail, so it leaves its code for the scan. */
  bool is_updating;           /* An UPDATE has written a row since a scan last named one. */

  Link *links;
  uint64_t links_made;
  uint64_t naming;     /* changes whenever a name may have come to mean another store */
  Link *planned;       /* the last store that a statement was planned for */
  bool store_missed;   /* a store was not where its link says */
  bool has_idle_links; /* some may belong to stores that are gone */
  bool anchored;       /* anchor.h */
  int own_sql_depth;   /* how many of our statements SQLite is preparing or running */
  int64_t last_stamp;
  int64_t own_changes; /* what functions have added to sqlite3_total_changes() */
} Connection;

/* Starts with one reference. NULL when out of memory. */
Connection *connection_new(sqlite3 *db);
Connection *connection_retain(Connection *connection);
void connection_release(void *connection);

/* sqlite3_total_changes(), less what functions have added to it. */
int64_t connection_host_changes(const Connection *connection);

/* The statements that write, and that have started but not ended. */
typedef struct {
  int plain;     /* those that give no rows */
  int returning; /* those that do */
  int paused;    /* those of the latter that have done their writing, and wait on a row */
} Writers;

Writers connection_writers(const Connection *connection);

/* The system's time, or the one that ttl_test_clock() has fixed. */
int64_t connection_time_ms(const Connection *connection);

#endif
