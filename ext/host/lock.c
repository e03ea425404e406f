#include "host/lock.h"

#include "host/error.h"
#include "host/statement.h"

/* A statement holds the lock from its first row until it is reset. This one opens no cursor for
 * that row, checks the schema, and needs nothing of an authorizer but leave to read. */
int lock_take(Link *link) {
  sqlite3_stmt **lock = &link->statements[SQL_LOCK];
  if (!link->in_main && link_transaction_state(link) < 0) {
    link->connection->store_missed = true;
    return fail(link->connection, SQLITE_ERROR, "the database '%q' is no longer attached",
                link->schema);
  }
  if (!link->locks) {
    TRY(statement_prepare(link->connection, lock,
                          "SELECT 1 UNION ALL SELECT 1 FROM \"%w\".sqlite_master", link->schema));
    if (sqlite3_step(*lock) != SQLITE_ROW) {
      int code = fail_as_sqlite_did(link->connection);
      sqlite3_reset(*lock);
      return code;
    }
    /* Another file may have been attached under the name, with a count that happens to match. */
    if (sqlite3_stmt_status(*lock, SQLITE_STMTSTATUS_REPREPARE, true)) link->doubted = true;
  }
  link->locks++;
  return SQLITE_OK;
}

void lock_give_up(Link *link) {
  if (!--link->locks) sqlite3_reset(link->statements[SQL_LOCK]);
}

int lock_belatedly(Link *link) {
  TRY(lock_take(link));
  link->lockless = false;
  link->overtaken = lock_data_version(link) != link->data_version;
  return link->overtaken ? SQLITE_BUSY : SQLITE_OK;
}

unsigned lock_data_version(const Link *link) {
  unsigned version = 0;
  sqlite3_file_control(link->connection->db, link->in_main ? NULL : link->schema,
                       SQLITE_FCNTL_DATA_VERSION, &version);
  return version;
}

/* No interface tells whether a cache may be shared, but SQLite compiles table locks only if so. */
Pager lock_find_pager(Link *link) {
  sqlite3_stmt *program = NULL;
  if (statement_prepare(link->connection, &program, "EXPLAIN SELECT 1 FROM \"%w\".sqlite_master",
                        link->schema)) {
    return PAGER_UNKNOWN;
  }
  Pager pager = PAGER_PRIVATE;
  while (sqlite3_step(program) == SQLITE_ROW) {
    const char *opcode = (const char *)sqlite3_column_text(program, 1);
    if (opcode && !strcmp(opcode, "TableLock")) pager = PAGER_SHARED;
  }
  return sqlite3_finalize(program) ? PAGER_UNKNOWN : pager;
}
