#include "host/connection.h"

#include "host/private.h"

#define CONNECTION_UNIX_EPOCH_JULIAN_MS INT64_C(210866760000000)

sqlite3 *connection_db(const Connection *connection) {
  return connection->db;
}

void *connection_sql_state(Connection *connection) {
  return connection->sql_state;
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
  return julian_ms - CONNECTION_UNIX_EPOCH_JULIAN_MS;
}

TtlCache *connection_cache(const Connection *connection) {
  return connection->cache;
}

TestClock connection_test_clock(const Connection *connection) {
  return connection->test_clock;
}

void connection_set_test_clock(Connection *connection, TestClock clock) {
  connection->test_clock = clock;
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

int64_t connection_host_changes(const Connection *connection) {
  return sqlite3_total_changes64(connection->db) - connection->function_changes;
}

void connection_discount_changes(Connection *connection, int64_t before) {
  connection->function_changes = sqlite3_total_changes64(connection->db) - before;
}
