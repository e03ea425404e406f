#include "host/connection.h"

#include "host/registry.h"

#define UNIX_EPOCH_JULIAN_MS INT64_C(210866760000000)

Connection *connection_new(sqlite3 *db) {
  Connection *connection = sqlite3_malloc(sizeof *connection);
  if (connection) *connection = (Connection){.db = db, .references = 1, .naming = 1};
  return connection;
}

Connection *connection_retain(Connection *connection) {
  connection->references++;
  return connection;
}

void connection_release(void *pointer) {
  Connection *connection = pointer;
  if (--connection->references) return;
  while (connection->links) link_free(connection->links);
  sqlite3_free(connection->error);
  sqlite3_free(connection);
}

int64_t connection_host_changes(const Connection *connection) {
  return sqlite3_total_changes64(connection->db) - connection->own_changes;
}

Writers connection_writers(const Connection *connection) {
  Writers writers = {0};
  for (sqlite3_stmt *next = NULL; (next = sqlite3_next_stmt(connection->db, next));) {
    if (!sqlite3_stmt_busy(next) || sqlite3_stmt_readonly(next)) continue;
    ++*(sqlite3_column_count(next) ? &writers.returning : &writers.plain);
    writers.paused += sqlite3_data_count(next) > 0;
  }
  return writers;
}

int64_t connection_time_ms(const Connection *connection) {
  if (connection->test_clock.is_set) return connection->test_clock.ms;
  sqlite3_vfs *vfs = NULL;
  sqlite3_int64 julian_ms = 0;
  sqlite3_file_control(connection->db, NULL, SQLITE_FCNTL_VFS_POINTER, &vfs);
  if (vfs->iVersion >= 2 && vfs->xCurrentTimeInt64) {
    vfs->xCurrentTimeInt64(vfs, &julian_ms);
  } else {
    double days = 0;
    vfs->xCurrentTime(vfs, &days);
    julian_ms = (sqlite3_int64)(days * 86400000);
  }
  return julian_ms - UNIX_EPOCH_JULIAN_MS;
}
