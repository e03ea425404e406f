#include "stats.h"

#include "access.h"
#include "convert.h"
#include "failure.h"
#include "reaper.h"
#include "statement.h"
#include "status.h"

static const char stats_sql[] =
    "SELECT json_object('now', ?, 'live', ?, 'size', ?, 'versions', ?, 'backups', ?, 'memory', ?,"
    " 'hits', ?, 'misses', ?, 'evictions', ?, 'options', json_object('max_keys', nullif(?, 0),"
    " 'max_bytes', nullif(?, 0), 'history', ?12, 'clock', ?13, 'late', ?14,"
    " 'jitter', printf('%g%%', ?15)), 'reaper', ?16, 'reaper_error', ?17)";

enum {
  BIND_NOW = 1,
  BIND_HISTORY = 12,
  BIND_CLOCK,
  BIND_LATE,
  BIND_JITTER,
  BIND_REAPER,
  BIND_REAPER_ERROR
};

static void bind_time(sqlite3_stmt *statement, int place, const Link *link, int64_t time) {
  TtlValue value = time_value(link, time);
  if (value.type == TTL_REAL) {
    sqlite3_bind_double(statement, place, value.real);
  } else {
    sqlite3_bind_int64(statement, place, value.integer);
  }
}

static void bind_word(sqlite3_stmt *statement, int place, const char *word) {
  sqlite3_bind_text(statement, place, word, -1, SQLITE_STATIC);
}

static void bind_stats(sqlite3_stmt *statement, const Link *link, const TtlStats *stats,
                       int64_t now) {
  const TtlOptions *options = ttl_options(link->store);
  int64_t counts[] = {stats->live,       stats->size,       stats->versions, stats->backups,
                      stats->memory,     stats->hits,       stats->misses,   stats->evictions,
                      options->max_keys, options->max_bytes};
  for (int i = 0; i < BIND_HISTORY - 2; i++) sqlite3_bind_int64(statement, i + 2, counts[i]);
  if (stats->has_clock) bind_time(statement, BIND_NOW, link, now);
  bind_word(statement, BIND_HISTORY, options->history == TTL_HISTORY_ALL ? "all" : "none");
  if (options->history > 0) bind_time(statement, BIND_HISTORY, link, options->history);
  bind_word(statement, BIND_CLOCK, options->wall_clock ? "wall" : "manual");
  bind_word(statement, BIND_LATE, options->apply_late ? "apply" : "error");
  sqlite3_bind_double(statement, BIND_JITTER, (double)options->jitter * 100 / TTL_JITTER_WHOLE);
}

int stats_give(Link *link, void *context) {
  Connection *connection = link->connection;
  int64_t now = ttl_present(link->store, connection_time_ms(connection));
  TtlStats stats;
  sqlite3_stmt *statement = NULL;
  TRY(status_code(link, ttl_stats(link->store, now, &stats)));
  TRY(statement_prepare(connection, &statement, "%s", stats_sql));
  bind_stats(statement, link, &stats, now);
  ReaperReport reaper = reaper_report(link->reaper);
  if (reaper.interval_ms) bind_time(statement, BIND_REAPER, link, reaper.interval_ms);
  if (*reaper.error) bind_word(statement, BIND_REAPER_ERROR, reaper.error);
  int code = sqlite3_step(statement) == SQLITE_ROW ? SQLITE_OK : fail_as_sqlite_did(connection);
  if (!code) sqlite3_result_value(context, sqlite3_column_value(statement, 0));
  sqlite3_finalize(statement);
  return code;
}

static int reading_check(Link *link, void *unused) {
  (void)unused;
  return status_code(link, ttl_check(link->store));
}

int stats_check(Link *link, char **damage) {
  Connection *connection = link->connection;
  int code = access_read(link, reading_check, NULL, false);
  *damage = NULL;
  if ((code & 0xff) != SQLITE_CORRUPT) return code;
  *damage = connection->error;
  connection->error = NULL;
  return *damage ? SQLITE_OK : SQLITE_NOMEM;
}
