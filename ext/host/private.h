/* The host layer's structures. No other layer includes this file, or a header that does. */
#ifndef TTLSTORE_HOST_PRIVATE_H
#define TTLSTORE_HOST_PRIVATE_H

#include "host/types.h"

struct Connection {
  sqlite3 *db;
  int references; /* Modules, functions and tables each hold one; they end in no fixed order. */
  char *error;    /* This is the message of the failure that is on its way back to SQLite. */
  TestClock test_clock;
  int64_t function_changes; /* The extension's functions added this to sqlite3_total_changes(). */
  int own_sql_depth;        /* SQLite is preparing or running this many of our statements. */
  bool has_close_hook;
  const ReaperMethods *reaper_methods;
  TtlCache *cache; /* The durable stores share this. */

  StoreHandle *handles; /* Of two with the same name, the first is the one that has it now. */
  uint64_t handles_made;
  uint64_t name_generation; /* This changes whenever a name may have come to mean another store. */
  StoreHandle *planned;     /* SQLite last planned a statement for this store. */
  bool store_was_missing;   /* A store was not where its handle says. */
  bool has_idle_handles;    /* Some handles have no user, and their stores may be gone. */
  int64_t last_stamp;       /* This was last written to the marker row of a store in `temp`. */

  int64_t sql_state[];
};

/* ---- The state of a handle. Only lifecycle.c changes it. ---- */

/* Whether a call is inside the engine, whose own SQL must not come back into it. */
typedef enum {
  ACCESS_IDLE,
  ACCESS_LOCKED,
  ACCESS_UNLOCKED,    /* A read is being served from the cache, with no lock. */
  ACCESS_LOCKED_LATE, /* That read needed storage after all, and has taken the lock. */
  ACCESS_OVERTAKEN    /* It then found a newer commit, so it must start again. */
} AccessState;

/* How far the engine's picture of storage can be trusted. */
typedef enum {
  VIEW_NEEDS_REVALIDATION, /* Storage must be read, whatever SQLite's data version says. */
  VIEW_VALID,              /* It holds for as long as the data version stays the same. */
  VIEW_PINNED              /* It was checked under this transaction's write lock. */
} ViewState;

/* The store's part in SQLite's write transaction. */
typedef enum {
  TXN_NONE,
  TXN_JOINED,          /* A table has had xBegin, and so hears of every rollback. */
  TXN_JOINED_LATE,     /* The table was created in this transaction, and may miss a rollback. */
  TXN_ROLLBACK_PENDING /* SQLite rolled back during a call, and the engine will follow after it. */
} TxnState;

typedef struct {
  AccessState access;
  ViewState view;
  TxnState txn;
} HandleState;

/* ---- Handles ---- */

typedef enum { PLACE_MAIN, PLACE_ATTACHED, PLACE_TEMP } StorePlace;

/* Whether other connections may use the same page cache, in SQLite's shared-cache mode. */
typedef enum { PAGER_UNKNOWN, PAGER_PRIVATE, PAGER_SHARED } PagerSharing;

typedef struct {
  uint32_t words[12];
} WalHeader;

/* What wal.c knows of the main database's WAL. When zeroed, it knows nothing. */
typedef struct {
  int locked_reads;
  const void *journal; /* The pager had this journal or WAL file when its mode was last asked. */
  bool is_usable;
  bool is_armed; /* `header` was copied just before a locked read, which saw `data_version`. */
  WalHeader header;
  unsigned data_version;
} WalWatch;

typedef struct {
  int64_t ms;
  bool is_held;         /* An INSERT that may have more rows has used it. */
  bool cannot_pause;    /* That statement is known to have no RETURNING clause. */
  int64_t host_changes; /* This was connection_host_changes() after its latest row. */
  int paused_writers;   /* This many statements waited on a RETURNING row, when last counted. */
} StatementTime;

struct StoreHandle {
  Connection *connection;
  StoreHandle *next;
  TtlStore *store;

  char *schema, *name;
  StorePlace place;
  bool is_built_in;
  int64_t marker_id; /* This identifies a store in `temp` under any name. It is 0 for the others. */
  uint64_t number;   /* No other handle of the connection has had the same. */
  char *alias;       /* A function last called the store by this name, in `alias_generation`. */
  uint64_t alias_generation;

  int users; /* These are tables, cursors and running calls. */
  bool
      is_dropped; /* No rollback can bring the store back, so the handle goes with its last user. */

  HandleState state;
  const void *owner; /* This instance of the store's table hears about the open transaction. */
  unsigned data_version;
  int read_locks;
  PagerSharing pager;
  WalWatch wal;

  int storage_code; /* This is SQLite's code for the engine's latest TTL_STORAGE. */
  StatementTime statement_time;
  sqlite3_stmt *statements[KEPT_STATEMENTS];
  Reaper *reaper;

  int64_t sql_state[1];
};

#endif
