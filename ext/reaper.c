#include "reaper.h"

#include "access.h"
#include "convert.h"
#include "failure.h"
#include "install.h"
#include "statement.h"
#include "status.h"
#include "worker.h"

/* Each batch holds the write lock for a few milliseconds, and the pause lets other writers in. */
#define REAPER_BATCH 2000
#define REAPER_PAUSE_MS 10
/* Closing and forking wait for a batch, so a batch waits little for the lock. */
#define REAPER_BUSY_MS 50

struct Reaper {
  Worker worker; /* its lock guards `clock` and `report` */
  TestClock clock;
  ReaperReport report;
  sqlite3 *db;
  Connection *connection;
  char *store;
};

static int reading_expired(Link *link, void *any) {
  int64_t now = ttl_present(link->store, connection_time_ms(link->connection));
  return status_code(link, ttl_has_expired(link->store, now, any));
}

/* Sets `*is_full` if there may be more to sweep. */
static int sweep_batch(Reaper *reaper, bool *is_full) {
  Link *link;
  bool any = false;
  TRY(link_find(reaper->connection, reaper->store, &link));
  int code = access_read(link, reading_expired, &any, false);
  link_release(link);
  if (code || !any) return code;
  sqlite3_stmt *sweep = NULL;
  TRY(statement_prepare(reaper->connection, &sweep, "SELECT ttl_sweep('now', %d, %Q)", REAPER_BATCH,
                        reaper->store));
  code = sqlite3_step(sweep) == SQLITE_ROW ? SQLITE_OK : fail_as_sqlite_did(reaper->connection);
  *is_full = sqlite3_column_int(sweep, 0) == REAPER_BATCH;
  sqlite3_finalize(sweep);
  return code;
}

static int64_t reap(void *state) {
  Reaper *reaper = state;
  Connection *connection = reaper->connection;
  worker_lock(&reaper->worker);
  connection->test_clock = reaper->clock;
  worker_unlock(&reaper->worker);

  bool is_full = false;
  int code = sweep_batch(reaper, &is_full);
  if (!code) return is_full ? REAPER_PAUSE_MS : reaper->report.interval_ms;
  worker_lock(&reaper->worker);
  sqlite3_snprintf(sizeof reaper->report.error, reaper->report.error, "%s",
                   connection->error ? connection->error : sqlite3_errstr(SQLITE_NOMEM));
  worker_unlock(&reaper->worker);
  return reaper->report.interval_ms;
}

static void reaper_free(Reaper *reaper) {
  sqlite3_close(reaper->db);
  sqlite3_free(reaper->store);
  sqlite3_free(reaper);
}

void reaper_stop(Reaper *reaper) {
  if (!reaper) return;
  /* A child must not close its parent's connection: that could delete a journal in use. */
  if (!worker_stop(&reaper->worker)) reaper->db = NULL;
  reaper_free(reaper);
}

static int open_own_connection(Link *link, Reaper *reaper) {
  Connection *host = link->connection;
  const sqlite3_vfs *vfs = NULL;
  sqlite3_file_control(host->db, link->schema, SQLITE_FCNTL_VFS_POINTER, &vfs);
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX | SQLITE_OPEN_PRIVATECACHE;
  int code =
      sqlite3_open_v2(sqlite3_db_filename(host->db, link->schema), &reaper->db, flags, vfs->zName);
  if (!code) code = sqlite3_busy_timeout(reaper->db, REAPER_BUSY_MS);
  if (!code) code = install_extension(reaper->db, &reaper->connection);
  if (code)
    return fail(host, code, "the reaper cannot open the database: %s", sqlite3_errstr(code));
  if (sqlite3_db_mutex(reaper->db)) return SQLITE_OK;
  return fail(host, SQLITE_ERROR, "the reaper needs a thread-safe SQLite; call ttl_sweep instead");
}

int reaper_restart(Link *link, int64_t interval_ms) {
  Connection *host = link->connection;
  Reaper *reaper = sqlite3_malloc(sizeof *reaper);
  if (!reaper) return fail_for_memory(host);
  *reaper = (Reaper){.clock = host->test_clock,
                     .report.interval_ms = interval_ms,
                     .store = sqlite3_mprintf("main.%s", link->name)};
  int code = reaper->store ? open_own_connection(link, reaper) : fail_for_memory(host);
  if (!code && !worker_start(&reaper->worker, reap, reaper, interval_ms)) {
    code = fail(host, SQLITE_ERROR, "the reaper cannot start a thread; call ttl_sweep instead");
  }
  if (code) {
    reaper_free(reaper);
    return code;
  }
  reaper_stop(link->reaper);
  link->reaper = reaper;
  return SQLITE_OK;
}

int reaper_configure(Link *link, void *interval) {
  Connection *host = link->connection;
  if (is_null(interval)) {
    reaper_stop(link->reaper);
    link->reaper = NULL;
    return SQLITE_OK;
  }
  const char *file = link->memory_id ? NULL : sqlite3_db_filename(host->db, link->schema);
  if (!link_has_wall_clock(link) || !file || !*file ||
      sqlite3_db_readonly(host->db, link->schema)) {
    return fail(host, SQLITE_ERROR,
                "the reaper needs a store with clock=wall in a writable file, which '%q' is not; "
                "call ttl_sweep instead",
                link->name);
  }
  int64_t interval_ms;
  TRY(read_duration(link, interval, "interval", &interval_ms));
  return reaper_restart(link, interval_ms);
}

void reaper_set_clock(Reaper *reaper, TestClock clock) {
  if (!reaper || !worker_is_here(&reaper->worker)) return;
  worker_lock(&reaper->worker);
  reaper->clock = clock;
  worker_unlock(&reaper->worker);
}

ReaperReport reaper_report(Reaper *reaper) {
  if (!reaper || !worker_is_here(&reaper->worker)) return (ReaperReport){0};
  worker_lock(&reaper->worker);
  ReaperReport report = reaper->report;
  worker_unlock(&reaper->worker);
  return report;
}
