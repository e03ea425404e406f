#include "sql/trust.h"

#include "host/error.h"
#include "host/statement.h"

#define FIRST_ATTACHED 2 /* after main and temp */

/* Every function and table-valued function that takes a store starts with one of these. */
static const char *const trust_names[] = {
    "ttl_add",     "ttl_backup",      "ttl_check",   "ttl_claim",  "ttl_config", "ttl_count",
    "ttl_delete",  "ttl_drop_backup", "ttl_fill",    "ttl_forget", "ttl_get",    "ttl_history",
    "ttl_incr",    "ttl_reaper",      "ttl_release", "ttl_renew",  "ttl_repair", "ttl_reset",
    "ttl_restore", "ttl_rewind",      "ttl_set",     "ttl_stats",  "ttl_sweep",  "ttl_take"};

static bool trust_starts_with(const char *text, const char *start) {
  return !sqlite3_strnicmp(text, start, (int)strlen(start));
}

/* A store's own definition has the word too: after USING, and in its shadow table's columns. */
static bool trust_is_built_in_table(const char *sql, const char *word) {
  if (!trust_starts_with(word, BUILT_IN_NAME) || word[strlen(BUILT_IN_NAME)] == '_') return false;
  while (word > sql && word[-1] == ' ') word--;
  size_t keyword = strlen("using");
  return (size_t)(word - sql) < keyword || !trust_starts_with(word - keyword, "using");
}

/* However a name is quoted, its letters stand together, so this can err only by finding too much.
 */
static bool trust_may_reach_stores(const char *sql) {
  for (const char *word = sql; (word = strpbrk(word, "tT")); word++) {
    if (!trust_starts_with(word, "ttl")) continue;
    if (trust_is_built_in_table(sql, word)) return true;
    for (size_t i = 0; i < sizeof trust_names / sizeof *trust_names; i++) {
      if (trust_starts_with(word, trust_names[i])) return true;
    }
  }
  return false;
}

/* Whether a trigger, default or constraint of the main database may be running. */
static bool trust_main_is_being_written(const Connection *connection) {
  if (sqlite3_txn_state(connection->db, "main") != SQLITE_TXN_WRITE) return false;
  Writers writers = connection_writers(connection);
  return writers.plain + writers.returning > writers.paused;
}

/* Leaves the link with a query of the suspect schemas, or with none if there are no suspects. */
static int trust_prepare_query(Link *link) {
  Connection *connection = link->connection;
  sqlite3_stmt **query = &link->statements[SQL_SCHEMAS];
  sqlite3_str *text = sqlite3_str_new(connection->db);
  const char *schema;
  for (int i = 0; (schema = sqlite3_db_name(connection->db, i)); i++) {
    bool is_suspect = i ? i >= FIRST_ATTACHED : trust_main_is_being_written(connection);
    if (!is_suspect || !sqlite3_stricmp(schema, link->schema)) continue;
    sqlite3_str_appendf(text, "%sSELECT %Q, name, sql FROM \"%w\".sqlite_master WHERE sql NOT NULL",
                        sqlite3_str_length(text) ? " UNION ALL " : "", schema, schema);
  }
  int code = sqlite3_str_errcode(text) ? fail_for_memory(connection) : SQLITE_OK;
  char *sql = sqlite3_str_finish(text);
  if (*query && (!sql || strcmp(sql, sqlite3_sql(*query)) != 0))
    statement_finalize(connection, query);
  if (!code && sql && *sql) code = statement_prepare(connection, query, "%s", sql);
  sqlite3_free(sql);
  return code;
}

static int trust_search_schemas(Link *link, sqlite3_stmt *query) {
  int step;
  while ((step = sqlite3_step(query)) == SQLITE_ROW) {
    const char *sql = (const char *)sqlite3_column_text(query, 2);
    if (!sql) return fail_for_memory(link->connection);
    if (!trust_may_reach_stores(sql)) continue;
    return fail(link->connection, SQLITE_ERROR,
                "with trusted_schema off, the store '%q.%q' is out of reach while '%q.%q' could be "
                "the caller; use a named store's own table, or detach or drop that object",
                link->schema, link->name, sqlite3_column_text(query, 0),
                sqlite3_column_text(query, 1));
  }
  return step == SQLITE_DONE ? SQLITE_OK : fail_as_sqlite_did(link->connection);
}

int trust_check(Link *link) {
  sqlite3 *db = link->connection->db;
  bool has_attached = sqlite3_db_name(db, FIRST_ATTACHED);
  if (!has_attached && (link->in_main || sqlite3_txn_state(db, NULL) != SQLITE_TXN_WRITE))
    return SQLITE_OK;
  int is_trusted = false;
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, -1, &is_trusted);
  if (is_trusted) return SQLITE_OK;
  TRY(trust_prepare_query(link));
  sqlite3_stmt *query = link->statements[SQL_SCHEMAS];
  int code = query ? trust_search_schemas(link, query) : SQLITE_OK;
  sqlite3_reset(query);
  return code;
}
