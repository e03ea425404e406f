#include "host/storage.h"

#include "host/close_hook.h"
#include "host/error.h"
#include "host/lock.h"
#include "host/shadow.h"
#include "host/statement.h"

static int fail_for_missing_shadow(const Link *link) {
  link->connection->store_missed = true;
  return fail(link->connection, SQLITE_CORRUPT_VTAB,
              "the store '%q' has lost its table '%q_" SHADOW_SUFFIX
              "'; restore it from a copy, or drop the store",
              link->name, link->name);
}

static TtlStatus storage_status(Link *link, int code) {
  /* OR IGNORE would swallow a constraint that someone has added to the table. */
  link->storage_code = (code & 0xff) == SQLITE_CONSTRAINT ? SQLITE_ERROR : code;
  return code ? TTL_STORAGE : TTL_OK;
}

/* Leaves the statement on its first row, or NULL if the built-in store has no table yet. */
static int start_reading(Link *link, int64_t first, int64_t last, int *step) {
  Connection *connection = link->connection;
  sqlite3_stmt **read = &link->statements[SQL_READ];
  bool was_prepared = *read;
  *step = SQLITE_DONE;
  if (!was_prepared) {
    ShadowState state;
    TRY(shadow_state(connection, link->schema, link->name, &state));
    if (state != SHADOW_OURS) {
      return is_built_in(link->schema, link->name) ? SQLITE_OK : fail_for_missing_shadow(link);
    }
    TRY(statement_prepare(connection, read,
                          "SELECT ttlstore_id, ttlstore_sum, ttlstore_body FROM " SHADOW_TABLE
                          " WHERE ttlstore_id BETWEEN ? AND ? ORDER BY 1",
                          link->schema, link->name));
  }
  sqlite3_bind_int64(*read, 1, first);
  sqlite3_bind_int64(*read, 2, last);
  *step = sqlite3_step(*read);
  if (*step != SQLITE_ERROR || !was_prepared) return SQLITE_OK;
  statement_finalize(connection, read); /* the table may have gone */
  return start_reading(link, first, last, step);
}

static TtlStatus read_rows(void *context, int64_t first, int64_t last, TtlRowVisitor *visit,
                           void *state) {
  Link *link = context;
  int step = SQLITE_DONE;
  if (link->lockless) TRY(storage_status(link, lock_belatedly(link)));
  TRY(storage_status(link, start_reading(link, first, last, &step)));
  sqlite3_stmt *read = link->statements[SQL_READ];
  TtlStatus status = TTL_OK;
  for (; step == SQLITE_ROW; step = sqlite3_step(read)) {
    TtlRow row = {sqlite3_column_int64(read, 0), (uint64_t)sqlite3_column_int64(read, 1),
                  sqlite3_column_blob(read, 2), 0, false};
    row.size = row.body ? (size_t)sqlite3_column_bytes(read, 2) : 0;
    status = row.body || sqlite3_errcode(link->connection->db) != SQLITE_NOMEM ? visit(state, &row)
                                                                               : TTL_NO_MEMORY;
    if (status || row.id == last) break;
  }
  if (step != SQLITE_ROW && step != SQLITE_DONE)
    status = storage_status(link, fail_as_sqlite_did(link->connection));
  sqlite3_reset(read);
  return status;
}

static TtlStatus put_row(void *context, const TtlRow *row) {
  Link *link = context;
  sqlite3_stmt **put = &link->statements[SQL_PUT];
  if (!*put) anchor_holds(link->connection);
  TRY(storage_status(
      link, statement_prepare(link->connection, put,
                              "REPLACE INTO " SHADOW_TABLE
                              "(ttlstore_id, ttlstore_sum, ttlstore_body) VALUES (?, ?, ?)",
                              link->schema, link->name)));
  sqlite3 *db = link->connection->db;
  sqlite3_int64 rowid = sqlite3_last_insert_rowid(db), changes = sqlite3_total_changes64(db);
  if (row->appends) {
    sqlite3_bind_null(*put, 1);
  } else {
    sqlite3_bind_int64(*put, 1, row->id);
  }
  sqlite3_bind_int64(*put, 2, (int64_t)row->sum);
  int code = sqlite3_bind_blob64(*put, 3, row->body, row->size, SQLITE_STATIC)
                 ? fail_as_sqlite_did(link->connection)
                 : statement_run(link->connection, *put);
  sqlite3_bind_null(*put, 3);
  if (!code && sqlite3_last_insert_rowid(db) != row->id) {
    code = fail(link->connection, SQLITE_CORRUPT_VTAB,
                "something else has changed the table '%q_" SHADOW_SUFFIX "'", link->name);
  }
  sqlite3_set_last_insert_rowid(db, rowid);
  TtlStatus status = storage_status(link, code);
  /* A progress handler or a trigger can fail a statement that has done its work. */
  return status && sqlite3_total_changes64(db) != changes ? TTL_BROKEN : status;
}

static TtlStatus erase_rows(void *context, int64_t first, int64_t last) {
  Link *link = context;
  sqlite3_stmt **erase = &link->statements[SQL_ERASE];
  TRY(storage_status(link, statement_prepare(link->connection, erase,
                                             "DELETE FROM " SHADOW_TABLE
                                             " WHERE ttlstore_id BETWEEN ? AND ?",
                                             link->schema, link->name)));
  sqlite3_bind_int64(*erase, 1, first);
  sqlite3_bind_int64(*erase, 2, last);
  return storage_status(link, statement_run(link->connection, *erase));
}

TtlRows storage_rows(Link *link) {
  return (TtlRows){link, read_rows, put_row, erase_rows};
}

/* ---- Markers ---- */

int marker_find(Connection *connection, const char *name, int64_t *memory_id) {
  ShadowState state;
  *memory_id = 0;
  TRY(shadow_state(connection, "temp", name, &state));
  if (state != SHADOW_OURS) return SQLITE_OK;
  return statement_ask(connection, memory_id, "SELECT ttlstore_id FROM " SHADOW_TABLE, "temp",
                       name);
}

static TtlStatus note_stamp(void *stamp, const TtlRow *row) {
  *(int64_t *)stamp = (int64_t)row->sum;
  return TTL_OK;
}

int marker_read_stamp(Link *link, int64_t *stamp) {
  *stamp = -1;
  if (read_rows(link, link->memory_id, link->memory_id, note_stamp, stamp) == TTL_STORAGE)
    return link->storage_code;
  return *stamp < 0 ? fail_for_missing_shadow(link) : SQLITE_OK;
}

int marker_write_stamp(Link *link, int64_t stamp) {
  (void)put_row(link, &(TtlRow){.id = link->memory_id, .sum = (uint64_t)stamp});
  return link->storage_code;
}
