#include "host/wal.h"

#include "host/statement.h"

#include <stdatomic.h>

#define WAL_INDEX_VERSION 3007000
#define WAL_INDEX_PAGE_BYTES 32768
#define WAL_INITIALISED_BYTE 12
/* Asking for the journal mode costs more than a few locks, so a brief connection never asks. */
#define WAL_READS_BEFORE_ASKING 4

static void *wal_main_pointer(sqlite3 *db, int which) {
  void *pointer = NULL;
  sqlite3_file_control(db, NULL, which, &pointer);
  return pointer;
}

/* Another VFS may do work of its own when a lock is taken. */
static bool wal_is_on_unix_vfs(sqlite3 *db) {
  const sqlite3_vfs *vfs = wal_main_pointer(db, SQLITE_FCNTL_VFS_POINTER);
  return vfs && strcmp(vfs->zName, "unix") == 0;
}

/* A pragma that fails only costs later reads their lock. */
static bool wal_has_mode(Connection *connection, const char *pragma, const char *mode) {
  bool has;
  return !statement_pragma_is(connection, "main", pragma, mode, &has) && has;
}

void wal_inspect(WalWatch *watch, Connection *connection) {
  sqlite3 *db = connection->db;
  if (watch->locked_reads < WAL_READS_BEFORE_ASKING) {
    watch->locked_reads++;
    return;
  }
  const void *journal = wal_main_pointer(db, SQLITE_FCNTL_JOURNAL_POINTER);
  if (journal == watch->journal) return;
  const char *file = sqlite3_db_filename(db, "main");
  *watch = (WalWatch){.locked_reads = WAL_READS_BEFORE_ASKING, .journal = journal};
  watch->is_usable = wal_is_on_unix_vfs(db) && file && *file && !sqlite3_db_readonly(db, "main") &&
                     !sqlite3_uri_parameter(file, "readonly_shm") &&
                     wal_has_mode(connection, "journal_mode", "wal") &&
                     wal_has_mode(connection, "locking_mode", "normal");
}

/* Other threads write these words under SQLite's own protocol, which no sanitizer can see. */
__attribute__((no_sanitize("thread"))) static void wal_copy_header(const volatile uint32_t *shared,
                                                                   WalHeader *header) {
  for (size_t i = 0; i < sizeof header->words / sizeof *header->words; i++)
    header->words[i] = shared[i];
}

/* A lock that is taken after a deferred BEGIN, or while any database is in use, stays until that
 * transaction ends, and gives it its snapshot. */
static bool wal_would_keep_lock(sqlite3 *db) {
  return !sqlite3_get_autocommit(db) || sqlite3_txn_state(db, NULL) != SQLITE_TXN_NONE;
}

bool wal_read_header(const WalWatch *watch, sqlite3 *db, WalHeader *header) {
  /* Out of WAL mode the pager names its rollback journal, which never has the WAL's address. */
  if (!watch->is_usable || wal_main_pointer(db, SQLITE_FCNTL_JOURNAL_POINTER) != watch->journal ||
      wal_would_keep_lock(db) || !wal_is_on_unix_vfs(db)) {
    return false;
  }
  /* The mapping is asked for each time, as leaving WAL mode and returning moves it. */
  sqlite3_file *file = wal_main_pointer(db, SQLITE_FCNTL_FILE_POINTER);
  volatile void *index = NULL;
  if (file->pMethods->xShmMap(file, 0, WAL_INDEX_PAGE_BYTES, 0, &index) != SQLITE_OK || !index)
    return false;

  /* There are two copies, and a writer stores the second first. */
  WalHeader second;
  atomic_thread_fence(memory_order_seq_cst);
  wal_copy_header(index, header);
  atomic_thread_fence(memory_order_acquire);
  wal_copy_header((const volatile uint32_t *)index + sizeof second / sizeof(uint32_t), &second);
  return memcmp(header, &second, sizeof second) == 0 && header->words[0] == WAL_INDEX_VERSION &&
         ((const uint8_t *)header)[WAL_INITIALISED_BYTE];
}
