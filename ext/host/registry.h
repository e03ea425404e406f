/*
 * A link ties one engine store to its place in a connection's databases.
 *
 * SQLite disconnects and reconnects tables at every schema change, and may keep two instances of
 * one at once. So stores belong to the connection, and tables only use their links.
 */
#ifndef TTLSTORE_LINK_H
#define TTLSTORE_LINK_H

#include "host/connection.h"
#include "host/statement_time.h"
#include "host/wal.h"

#define BUILT_IN_NAME "ttlstore"

typedef struct Reaper Reaper;

typedef enum {
  SQL_READ,
  SQL_PUT,
  SQL_ERASE,
  SQL_CALL, /* names the table, and so keeps it connected: see anchor.h */
  SQL_DATE,
  SQL_SCHEMAS,
  SQL_LOCK, /* last, as a cursor may be holding it when the others are replaced */
  STATEMENTS
} StatementId;

/* Whether other connections may use the same page cache, in SQLite's shared-cache mode. */
typedef enum { PAGER_UNKNOWN, PAGER_PRIVATE, PAGER_SHARED } Pager;

struct Link {
  Connection *connection;
  Link *next;
  TtlStore *store;
  char *schema, *name;
  int64_t memory_id; /* names a store in `temp`, whatever it is called; 0 for a durable one */
  uint64_t number;   /* differs between a connection's links */
  bool in_main, is_built_in;
  bool declared_manual; /* A table of it has the manual clock's columns (declaration.h). */
  int users;    /* tables, cursors and running calls; statements last only while there are any */
  bool dropped; /* for good, so the link goes with its last user */
  sqlite3_stmt *statements[STATEMENTS];
  Reaper *reaper;
  Sample sample;

  char *alias;           /* what a function last called it */
  uint64_t alias_naming; /* the connection's `naming` then */

  /* access.c */
  bool busy;      /* inside the engine, whose own SQL must not come back into it */
  bool doubted;   /* storage must be looked at, whatever SQLite's counter says */
  bool lockless;  /* the engine is being read with no lock */
  bool overtaken; /* that read needed storage after all, and found it changed */
  int locks, storage_code;
  unsigned data_version;
  Pager pager;
  WalWatch wal;

  /* enrol.c */
  const void *listener; /* the table instance that hears about the open transaction */
  bool hears_all;       /* false if it was created in that transaction, and may miss a rollback */
  bool current;         /* checked against storage since it enrolled */
  bool rollback_waiting;
};

/* Finds or makes the link for a table that SQLite is connecting, and adds a user. */
int link_open(Connection *connection, const char *schema, const char *name, int64_t memory_id,
              const TtlOptions *options, Link **link);
/* Finds a store by the name that a user gave, or the built-in one for NULL, and adds a user. */
int link_find(Connection *connection, const char *name, Link **link);
void link_release(Link *link);
void link_free(Link *link);

int link_rename(Link *link, const char *name);
/* Frees the links of stores that have gone for good. */
void link_collect(Connection *connection);

static inline bool is_built_in(const char *schema, const char *name) {
  return !sqlite3_stricmp(schema, "main") && !sqlite3_stricmp(name, BUILT_IN_NAME);
}

static inline bool link_has_wall_clock(const Link *link) {
  return ttl_options(link->store)->wall_clock;
}

static inline int link_transaction_state(const Link *link) {
  return sqlite3_txn_state(link->connection->db, link->schema);
}

#endif
