#include "reaper.h"

#include "host/access.h"
#include "host/error.h"
#include "host/statement.h"
#include "profile.h"
#include "sql/convert.h"
#include "sql/install.h"
#include "sql/message.h"
#include "worker.h"

/* Each batch holds the write lock for a few milliseconds, and the pause lets other writers in. */
#define REAPER_BATCH 2000
#define REAPER_PAUSE_MS 10

struct Reaper {
  Worker worker; /* its lock guards `clock`, `report` and `store` */
  TestClock clock;
  ReaperReport report;
  char *store;
  Twin *twin;
  sqlite3 *host;
  bool in_main;
};

static int reading_expired(Link *link, void *any) {
  int64_t now = ttl_present(link->store, connection_time_ms(link->connection));
  return status_code(link, ttl_has_expired(link->store, now, any));
}

/* Sets `*is_full` if there may be more to sweep. */
static int sweep_batch(Connection *connection, const char *store, bool *is_full) {
  Link *link;
  bool any = false;
  TRY(link_find(connection, store, &link));
  int code = access_read(link, reading_expired, &any, false);
  link_release(link);
  if (code || !any) return code;
  int64_t swept;
  TRY(statement_ask(connection, &swept, "SELECT ttl_sweep('now', %d, %Q)", REAPER_BATCH, store));
  *is_full = swept == REAPER_BATCH;
  return SQLITE_OK;
}

static void note_error(Reaper *reaper, const char *message) {
  worker_lock(&reaper->worker);
  sqlite3_snprintf(sizeof reaper->report.error, reaper->report.error, "%s", message);
  worker_unlock(&reaper->worker);
}

/* Returns whether there may be more to sweep. */
static bool sweep_on(Reaper *reaper, Connection *connection) {
  worker_lock(&reaper->worker);
  connection->test_clock = reaper->clock;
  char *store = sqlite3_mprintf("main.%s", reaper->store);
  worker_unlock(&reaper->worker);
  bool is_full = false;
  if (store ? sweep_batch(connection, store, &is_full) : fail_for_memory(connection))
    note_error(reaper, connection->error ? connection->error : sqlite3_errstr(SQLITE_NOMEM));
  sqlite3_free(store);
  return is_full;
}

/* SQLite announces no DETACH. The thread can look for itself if the host's connection has a mutex
 * and is idle; otherwise the host's next call finds out. */
static bool sees_detach(const Reaper *reaper) {
  sqlite3_mutex *mutex = sqlite3_db_mutex(reaper->host);
  if (!mutex || sqlite3_mutex_try(mutex)) return false;
  bool is_detached = !twin_is_attached(reaper->twin, reaper->host);
  sqlite3_mutex_leave(mutex);
  return is_detached;
}

/* The connection is closed before the job returns, so a forked child never inherits it. SQLite
 * would count its file locks as held in the child, where they are not. */
static int64_t reap(void *state) {
  Reaper *reaper = state;
  if (!reaper->in_main && sees_detach(reaper)) return reaper->report.interval_ms;
  sqlite3 *db;
  Connection *connection = NULL;
  int code = twin_open(reaper->twin, &db);
  if (!code) code = install_extension(db, &connection);
  if (code) note_error(reaper, sqlite3_errstr(code));
  bool is_full = !code && sweep_on(reaper, connection);
  sqlite3_close(db);
  return is_full ? REAPER_PAUSE_MS : reaper->report.interval_ms;
}

static void reaper_free(Reaper *reaper) {
  twin_free(reaper->twin);
  sqlite3_free(reaper->store);
  sqlite3_free(reaper);
}

void reaper_stop(Reaper *reaper) {
  if (!reaper) return;
  worker_stop(&reaper->worker);
  reaper_free(reaper);
}

void reaper_stop_if_detached(Link *link) {
  if (!link->reaper || link->in_main || twin_is_attached(link->reaper->twin, link->connection->db))
    return;
  reaper_stop(link->reaper);
  link->reaper = NULL;
}

static int reaper_restart(Link *link, int64_t interval_ms) {
  Connection *host = link->connection;
  Reaper *reaper = sqlite3_malloc(sizeof *reaper);
  if (!reaper) return fail_for_memory(host);
  *reaper = (Reaper){.clock = host->test_clock,
                     .report.interval_ms = interval_ms,
                     .store = sqlite3_mprintf("%s", link->name),
                     .host = host->db,
                     .in_main = link->in_main};
  int code =
      reaper->store ? twin_describe(host, link->schema, &reaper->twin) : fail_for_memory(host);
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

int reaper_rename(Link *link) {
  Reaper *reaper = link->reaper;
  if (!reaper || !worker_is_here(&reaper->worker)) return SQLITE_OK;
  char *store = sqlite3_mprintf("%s", link->name);
  if (!store) return fail_for_memory(link->connection);
  worker_lock(&reaper->worker);
  sqlite3_free(reaper->store);
  reaper->store = store;
  worker_unlock(&reaper->worker);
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
