#include "sql/stats.h"

#include "host/access.h"
#include "host/error.h"
#include "host/statement.h"
#include "reaper.h"
#include "sql/convert.h"
#include "sql/message.h"

/* The numbers are written into the SQL, since a host may allow a statement few parameters. Only the
 * reaper's error is free text, and that is bound. */
static void append_time(sqlite3_str *sql, const char *name, const Link *link, int64_t time) {
  sqlite3_str_appendf(sql, "%Q, %s, ", name, time_text(link, time).text);
}

static void append_count(sqlite3_str *sql, const char *name, int64_t count) {
  sqlite3_str_appendf(sql, "%Q, %lld, ", name, (long long)count);
}

static void append_options(sqlite3_str *sql, const Link *link) {
  const TtlOptions *options = ttl_options(link->store);
  sqlite3_str_appendf(
      sql, "'options', json_object('max_keys', nullif(%lld, 0), 'max_bytes', nullif(%lld, 0), ",
      (long long)options->max_keys, (long long)options->max_bytes);
  if (options->history > 0) {
    append_time(sql, "history", link, options->history);
  } else {
    sqlite3_str_appendf(sql, "'history', %Q, ",
                        options->history == TTL_HISTORY_ALL ? "all" : "none");
  }
  sqlite3_str_appendf(
      sql, "'clock', %Q, 'late', %Q, 'jitter', '%g%%'), ", options->wall_clock ? "wall" : "manual",
      options->apply_late ? "apply" : "error", (double)options->jitter * 100 / TTL_JITTER_WHOLE);
}

/* The caller frees the result, which is NULL if memory ran out. */
static char *stats_sql(const Link *link, const TtlStats *stats, int64_t now, int64_t reaper_ms) {
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendf(sql, "SELECT json_object('now', %s, ",
                      stats->has_clock ? time_text(link, now).text : "NULL");
  append_count(sql, "live", stats->live);
  append_count(sql, "size", stats->size);
  append_count(sql, "versions", stats->versions);
  append_count(sql, "backups", stats->backups);
  append_count(sql, "memory", stats->memory);
  append_count(sql, "hits", stats->hits);
  append_count(sql, "misses", stats->misses);
  append_count(sql, "evictions", stats->evictions);
  append_options(sql, link);
  sqlite3_str_appendf(sql, "'reaper', nullif(%s, 0), 'reaper_error', ?)",
                      time_text(link, reaper_ms).text);
  return sqlite3_str_finish(sql);
}

int stats_give(Link *link, void *context) {
  Connection *connection = link->connection;
  int64_t now = ttl_present(link->store, connection_time_ms(connection));
  TtlStats stats;
  TRY(status_code(link, ttl_stats(link->store, now, &stats)));
  ReaperReport reaper = reaper_report(link->reaper);
  char *sql = stats_sql(link, &stats, now, reaper.interval_ms);
  if (!sql) return fail_for_memory(connection);
  sqlite3_stmt *statement = NULL;
  int code = statement_prepare(connection, &statement, "%s", sql);
  sqlite3_free(sql);
  TRY(code);
  if (*reaper.error) sqlite3_bind_text(statement, 1, reaper.error, -1, SQLITE_STATIC);
  code = sqlite3_step(statement) == SQLITE_ROW ? SQLITE_OK : fail_as_sqlite_did(connection);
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
