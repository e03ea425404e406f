#include "reaper.h"

#include "host/access.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/registry.h"
#include "host/statement.h"
#include "profile.h"
#include "sql/install.h"
#include "sql/message.h"
#include "worker.h"

/* Each batch holds the write lock for a few milliseconds, and the pause lets other writers in. */
#define REAPER_BATCH 2000
#define REAPER_PAUSE_MS 10

struct Reaper {
  Profile *profile;
  sqlite3 *host;
  bool is_in_main;
  Worker worker; /* Its lock guards the fields below. */
  TestClock clock;
  ReaperReport report;
  char *store;
};

/* ---- On the reaper's thread ---- */

static int reaper_find_expired(StoreHandle *handle, void *any) {
  int64_t now = ttl_present(handle_store(handle), connection_time_ms(handle_connection(handle)));
  return message_check(handle, ttl_has_expired(handle_store(handle), now, any));
}

/* Takes the write lock only if something has expired. Sets `*is_full` if there may be more. */
static int reaper_sweep_batch(Connection *connection, const char *store, bool *is_full) {
  StoreHandle *handle;
  bool any = false;
  TRY(registry_find(connection, store, &handle));
  int code = access_read(handle, reaper_find_expired, &any, false);
  registry_release(handle);
  if (code || !any) return code;
  int64_t swept;
  TRY(statement_ask(connection, &swept, "SELECT ttl_sweep('now', %d, %Q)", REAPER_BATCH, store));
  *is_full = swept == REAPER_BATCH;
  return SQLITE_OK;
}

static void reaper_note_error(Reaper *reaper, const char *message) {
  worker_lock(&reaper->worker);
  sqlite3_snprintf(sizeof reaper->report.error, reaper->report.error, "%s", message);
  worker_unlock(&reaper->worker);
}

/* Returns whether there may be more to sweep. */
static bool reaper_sweep(Reaper *reaper, Connection *connection) {
  worker_lock(&reaper->worker);
  connection_set_test_clock(connection, reaper->clock);
  char *store = sqlite3_mprintf("main.%s", reaper->store);
  worker_unlock(&reaper->worker);
  bool is_full = false;
  if (store ? reaper_sweep_batch(connection, store, &is_full) : error_no_memory(connection)) {
    char *message = error_take(connection);
    reaper_note_error(reaper, message ? message : sqlite3_errstr(SQLITE_NOMEM));
    sqlite3_free(message);
  }
  sqlite3_free(store);
  return is_full;
}

static bool reaper_is_detached(const Reaper *reaper) {
  return !reaper->is_in_main && !profile_is_attached(reaper->profile, reaper->host);
}

/* SQLite announces no DETACH. The thread can look for itself if the host's connection has a mutex
 * and is idle; otherwise the host's next call finds out. */
static bool reaper_sees_detach(const Reaper *reaper) {
  sqlite3_mutex *mutex = reaper->is_in_main ? NULL : sqlite3_db_mutex(reaper->host);
  if (!mutex || sqlite3_mutex_try(mutex)) return false;
  bool is_detached = reaper_is_detached(reaper);
  sqlite3_mutex_leave(mutex);
  return is_detached;
}

/* The connection is closed before the job returns, so a forked child never inherits it. SQLite
 * would count its file locks as held in the child, where they are not. */
static int64_t reaper_take_turn(void *state) {
  Reaper *reaper = state;
  if (reaper_sees_detach(reaper)) return reaper->report.interval_ms;
  sqlite3 *db;
  Connection *connection = NULL;
  int code = profile_open(reaper->profile, &db);
  if (!code) code = install_extension(db, reaper_methods(), &connection);
  if (code) reaper_note_error(reaper, sqlite3_errstr(code));
  bool is_full = !code && reaper_sweep(reaper, connection);
  sqlite3_close(db);
  return is_full ? REAPER_PAUSE_MS : reaper->report.interval_ms;
}

/* ---- On the host's thread ---- */

static void reaper_free(Reaper *reaper) {
  profile_free(reaper->profile);
  sqlite3_free(reaper->store);
  sqlite3_free(reaper);
}

static int reaper_start(StoreHandle *handle, int64_t interval_ms, Reaper **result) {
  Connection *host = handle_connection(handle);
  Reaper *reaper = sqlite3_malloc(sizeof *reaper);
  if (!reaper) return error_no_memory(host);
  *reaper = (Reaper){.host = connection_db(host),
                     .is_in_main = handle_is_in_main(handle),
                     .clock = connection_test_clock(host),
                     .report.interval_ms = interval_ms,
                     .store = sqlite3_mprintf("%s", handle_name(handle))};
  int code = reaper->store ? profile_describe(host, handle_schema(handle), &reaper->profile)
                           : error_no_memory(host);
  if (!code && !worker_start(&reaper->worker, reaper_take_turn, reaper, interval_ms)) {
    code =
        error_raise(host, SQLITE_ERROR, "the reaper cannot start a thread; call ttl_sweep instead");
  }
  if (code) reaper_free(reaper);
  *result = code ? NULL : reaper;
  return code;
}

static void reaper_stop(Reaper *reaper) {
  worker_stop(&reaper->worker);
  reaper_free(reaper);
}

static bool reaper_rename(Reaper *reaper, const char *name) {
  if (!worker_is_here(&reaper->worker)) return true;
  char *store = sqlite3_mprintf("%s", name);
  if (!store) return false;
  worker_lock(&reaper->worker);
  sqlite3_free(reaper->store);
  reaper->store = store;
  worker_unlock(&reaper->worker);
  return true;
}

static void reaper_set_clock(Reaper *reaper, TestClock clock) {
  if (!worker_is_here(&reaper->worker)) return;
  worker_lock(&reaper->worker);
  reaper->clock = clock;
  worker_unlock(&reaper->worker);
}

static ReaperReport reaper_report(Reaper *reaper) {
  if (!worker_is_here(&reaper->worker)) return (ReaperReport){0};
  worker_lock(&reaper->worker);
  ReaperReport report = reaper->report;
  worker_unlock(&reaper->worker);
  return report;
}

const ReaperMethods *reaper_methods(void) {
  static const ReaperMethods methods = {.start = reaper_start,
                                        .stop = reaper_stop,
                                        .rename = reaper_rename,
                                        .set_clock = reaper_set_clock,
                                        .is_detached = reaper_is_detached,
                                        .report = reaper_report};
  return &methods;
}
