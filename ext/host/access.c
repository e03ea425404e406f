#include "host/access.h"

#include "host/error.h"
#include "host/lock.h"
#include "host/shadow.h"
#include "host/storage.h"
#include "host/txn.h"
#include "sql/message.h"

static int check_marker(Link *link, bool is_writing) {
  int64_t stamp;
  TRY(marker_read_stamp(link, &stamp));
  ttl_rewind(link->store, stamp, !is_writing);
  return SQLITE_OK;
}

static int look_at_storage(Link *link) {
  bool is_writing = link_transaction_state(link) == SQLITE_TXN_WRITE;
  TRY(link->memory_id ? check_marker(link, is_writing)
                      : status_code(link, ttl_refresh(link->store)));
  /* What was just seen may be rolled back without a word to us. */
  link->doubted = link->doubted && is_writing && !link->hears_all;
  return SQLITE_OK;
}

/* In a shared cache, SQLite's count of changes misses a sibling's uncommitted rows and their
 * rollback. Only reading the table shows those, and takes the table lock that keeps them out. */
static bool may_share_pager(Link *link) {
  if (link->memory_id || link->current) return false;
  if (link->pager == PAGER_UNKNOWN) link->pager = lock_find_pager(link);
  return link->pager != PAGER_PRIVATE;
}

int access_resume(Link *link) {
  if (link->busy) {
    return fail(link->connection, SQLITE_LOCKED,
                "the store '%q' cannot be used from inside its own work", link->name);
  }
  link->busy = true;
  bool must_look = link->doubted || ttl_is_stale(link->store) || may_share_pager(link);
  int code = must_look ? look_at_storage(link) : SQLITE_OK;
  return code ? access_leave(link, code) : SQLITE_OK;
}

/* sqlite3_deserialize() puts another database in place and starts its count of changes again. */
static bool may_have_been_replaced(const Link *link) {
  const sqlite3_vfs *vfs = NULL;
  sqlite3_file_control(link->connection->db, link->in_main ? NULL : link->schema,
                       SQLITE_FCNTL_VFS_POINTER, &vfs);
  return vfs && strcmp(vfs->zName, "memdb") == 0;
}

int access_enter(Link *link) {
  if (!link->memory_id && !link->current) {
    unsigned version = lock_data_version(link);
    if (version != link->data_version || may_have_been_replaced(link)) link->doubted = true;
    link->data_version = version;
    link->doubted = link->doubted || (link->listener && may_share_pager(link));
    link->current = link->listener != NULL;
  }
  return access_resume(link);
}

int access_leave(Link *link, int code) {
  link->busy = false;
  enrol_settle(link);
  return code;
}

int access_before_commit(Link *link) {
  if (!link->memory_id || !link->doubted) return SQLITE_OK;
  int code = access_resume(link);
  if (!code) return access_leave(link, SQLITE_OK);
  /* With no marker, the store or its new name was itself rolled back. */
  return code == SQLITE_CORRUPT_VTAB ? SQLITE_OK : code;
}

static int read_locked(Link *link, Reading *read, void *state) {
  TRY(access_enter(link));
  return access_leave(link, read(link, state));
}

static int read_lockless(Link *link, Reading *read, void *state) {
  link->busy = link->lockless = true;
  int code = access_leave(link, read(link, state));
  if (!link->lockless) lock_give_up(link);
  link->lockless = false;
  return code;
}

/* Whether the count of changes takes in every commit even without a lock. It does for a main
 * database with no file, which only its own pager can change, and while the WAL shows no commit. */
static bool count_is_current(const Link *link, const WalHeader *header) {
  if (header) {
    /* The cache may have gone back since, to a snapshot that sqlite3_snapshot_open() chose. */
    return link->wal.is_armed && link->wal.data_version == link->data_version &&
           memcmp(header, &link->wal.header, sizeof *header) == 0;
  }
  const char *file = link->in_main ? sqlite3_db_filename(link->connection->db, NULL) : NULL;
  return file && !*file && !may_have_been_replaced(link);
}

static bool is_unchanged(const Link *link, const WalHeader *header) {
  return link->pager == PAGER_PRIVATE && !link->busy && !link->doubted &&
         !ttl_is_stale(link->store) && count_is_current(link, header) &&
         lock_data_version(link) == link->data_version;
}

int access_read(Link *link, Reading *read, void *state, bool repeatable) {
  if (link->memory_id || link->listener) return read_locked(link, read, state);
  sqlite3 *db = link->connection->db;
  /* The header is copied before the lock is taken, so it can only be older than what is read. */
  WalHeader header;
  bool has_header = wal_read_header(&link->wal, db, &header);
  if (repeatable && is_unchanged(link, has_header ? &header : NULL)) {
    link->overtaken = false;
    int code = read_lockless(link, read, state);
    if (!link->overtaken) return code;
  }
  if (!has_header && link->in_main && link_transaction_state(link) != SQLITE_TXN_NONE) {
    return read_locked(link, read, state);
  }

  TRY(lock_take(link));
  int code = read_locked(link, read, state);
  link->wal.is_armed = has_header && !code;
  link->wal.data_version = link->data_version;
  if (has_header) link->wal.header = header;
  if (!code && link->in_main) wal_inspect(&link->wal, link->connection);
  lock_give_up(link);
  return code;
}

static int prepare_storage(Link *link) {
  Connection *connection = link->connection;
  if (!link->memory_id) {
    return ttl_is_stored(link->store) ? SQLITE_OK
                                      : shadow_create(connection, link->schema, link->name, 0);
  }
  /* Only an explicit transaction can outlive the table's part in it. */
  if (!ttl_needs_stamp(link->store) || sqlite3_get_autocommit(connection->db)) return SQLITE_OK;
  TRY(marker_write_stamp(link, ++connection->last_stamp));
  ttl_stamp(link->store, connection->last_stamp);
  return SQLITE_OK;
}

int access_write(Link *link, TtlRequest *request, TtlResult *result) {
  *result = (TtlResult){0};
  if (link_has_wall_clock(link)) {
    request->now = link->sample.ms;
    request->test_clock = link->connection->test_clock.is_set;
  }
  TRY(prepare_storage(link));
  return status_code(link, ttl_write(link->store, request, result));
}
