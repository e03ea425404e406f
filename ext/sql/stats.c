#include "sql/stats.h"

#include "host/access.h"
#include "host/background.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/statement.h"
#include "sql/convert.h"
#include "sql/message.h"

/* The numbers are written into the SQL, since a host may allow a statement few parameters. Only the
 * reaper's error is free text, and that is bound. */
static void stats_append_time(sqlite3_str *sql, const char *name, const StoreHandle *handle,
                              int64_t time) {
  sqlite3_str_appendf(sql, "%Q, %s, ", name, convert_time_text(handle, time).text);
}

static void stats_append_count(sqlite3_str *sql, const char *name, int64_t count) {
  sqlite3_str_appendf(sql, "%Q, %lld, ", name, (long long)count);
}

static void stats_append_options(sqlite3_str *sql, const StoreHandle *handle) {
  const TtlOptions *options = ttl_options(handle_store(handle));
  sqlite3_str_appendf(
      sql, "'options', json_object('max_keys', nullif(%lld, 0), 'max_bytes', nullif(%lld, 0), ",
      (long long)options->max_keys, (long long)options->max_bytes);
  if (options->history > 0) {
    stats_append_time(sql, "history", handle, options->history);
  } else {
    sqlite3_str_appendf(sql, "'history', %Q, ",
                        options->history == TTL_HISTORY_ALL ? "all" : "none");
  }
  sqlite3_str_appendf(sql, "'default_ttl', nullif(%s, 0), ",
                      convert_time_text(handle, options->default_ttl).text);
  sqlite3_str_appendf(
      sql, "'clock', %Q, 'late', %Q, 'jitter', '%g%%'), ", options->wall_clock ? "wall" : "manual",
      options->apply_late ? "apply" : "error", (double)options->jitter * 100 / TTL_JITTER_WHOLE);
}

/* The caller frees the result, which is NULL if memory ran out. */
static char *stats_sql(const StoreHandle *handle, const TtlStats *stats, int64_t now,
                       int64_t reaper_ms) {
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendf(sql, "SELECT json_object('now', %s, ",
                      stats->has_clock ? convert_time_text(handle, now).text : "NULL");
  stats_append_count(sql, "live", stats->live);
  stats_append_count(sql, "size", stats->size);
  stats_append_count(sql, "versions", stats->versions);
  stats_append_count(sql, "backups", stats->backups);
  stats_append_count(sql, "memory", stats->memory);
  stats_append_count(sql, "hits", stats->hits);
  stats_append_count(sql, "misses", stats->misses);
  stats_append_count(sql, "evictions", stats->evictions);
  stats_append_options(sql, handle);
  sqlite3_str_appendf(sql, "'reaper', nullif(%s, 0), 'reaper_error', ?)",
                      convert_time_text(handle, reaper_ms).text);
  return sqlite3_str_finish(sql);
}

int stats_give(StoreHandle *handle, void *context) {
  TTL_ASSERT(handle_is_busy(handle));
  Connection *connection = handle_connection(handle);
  int64_t now = ttl_present(handle_store(handle), connection_time_ms(connection));
  TtlStats stats;
  TRY(message_check(handle, ttl_stats(handle_store(handle), now, &stats)));
  ReaperReport reaper = background_report(handle);
  char *sql = stats_sql(handle, &stats, now, reaper.interval_ms);
  if (!sql) return error_no_memory(connection);
  sqlite3_stmt *statement = NULL;
  int code = statement_prepare(connection, &statement, "%s", sql);
  sqlite3_free(sql);
  TRY(code);
  if (*reaper.error) sqlite3_bind_text(statement, 1, reaper.error, -1, SQLITE_STATIC);
  code = sqlite3_step(statement) == SQLITE_ROW ? SQLITE_OK : error_from_sqlite(connection);
  if (!code) sqlite3_result_value(context, sqlite3_column_value(statement, 0));
  sqlite3_finalize(statement);
  return code;
}

static int stats_run_check(StoreHandle *handle, void *unused) {
  (void)unused;
  return message_check(handle, ttl_check(handle_store(handle)));
}

int stats_check(StoreHandle *handle, char **damage) {
  Connection *connection = handle_connection(handle);
  int code = access_read(handle, stats_run_check, NULL, false);
  *damage = NULL;
  if ((code & 0xff) != SQLITE_CORRUPT) return code;
  *damage = error_take(connection);
  return *damage ? SQLITE_OK : SQLITE_NOMEM;
}
