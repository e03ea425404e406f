#include "sql/trust.h"

#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/registry.h"
#include "host/statement.h"
#include "sql/session.h"

#define TRUST_FIRST_ATTACHED 2 /* Databases 0 and 1 are main and temp. */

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

/* However a name is quoted, its letters stand together, so this can only find too much. */
static bool trust_may_reach_stores(const Session *session, const char *sql) {
  for (const char *word = sql; (word = strpbrk(word, "tT")); word++) {
    if (!trust_starts_with(word, "ttl")) continue;
    if (trust_is_built_in_table(sql, word)) return true;
    for (size_t i = 0; i < session->name_count; i++) {
      const char *name = session->names[i].name;
      if (strcmp(name, BUILT_IN_NAME) != 0 && trust_starts_with(word, name)) return true;
    }
  }
  return false;
}

/* Whether a trigger, default or constraint of the main database may be running. */
static bool trust_main_is_being_written(const Connection *connection) {
  if (sqlite3_txn_state(connection_db(connection), "main") != SQLITE_TXN_WRITE) return false;
  Writers writers = connection_writers(connection);
  return writers.plain + writers.returning > writers.paused;
}

/* Leaves the handle with a query of the suspect schemas, or with none if there are no suspects. */
static int trust_prepare_query(StoreHandle *handle) {
  Connection *connection = handle_connection(handle);
  sqlite3_stmt **query = handle_statement(handle, KEPT_SCHEMAS);
  sqlite3_str *text = sqlite3_str_new(connection_db(connection));
  const char *schema;
  for (int i = 0; (schema = sqlite3_db_name(connection_db(connection), i)); i++) {
    bool is_suspect = i ? i >= TRUST_FIRST_ATTACHED : trust_main_is_being_written(connection);
    if (!is_suspect || !sqlite3_stricmp(schema, handle_schema(handle))) continue;
    sqlite3_str_appendf(text, "%sSELECT %Q, name, sql FROM \"%w\".sqlite_master WHERE sql NOT NULL",
                        sqlite3_str_length(text) ? " UNION ALL " : "", schema, schema);
  }
  int code = sqlite3_str_errcode(text) ? error_no_memory(connection) : SQLITE_OK;
  char *sql = sqlite3_str_finish(text);
  if (*query && (!sql || strcmp(sql, sqlite3_sql(*query)) != 0))
    statement_finalize(connection, query);
  if (!code && sql && *sql) code = statement_prepare(connection, query, "%s", sql);
  sqlite3_free(sql);
  return code;
}

static int trust_search_schemas(StoreHandle *handle, sqlite3_stmt *query) {
  int step;
  while ((step = sqlite3_step(query)) == SQLITE_ROW) {
    const char *sql = (const char *)sqlite3_column_text(query, 2);
    if (!sql) return error_no_memory(handle_connection(handle));
    if (!trust_may_reach_stores(session_of(handle_connection(handle)), sql)) continue;
    return error_raise(
        handle_connection(handle), SQLITE_ERROR,
        "with trusted_schema off, the store '%q.%q' is out of reach while '%q.%q' could be "
        "the caller; use a named store's own table, or detach or drop that object",
        handle_schema(handle), handle_name(handle), sqlite3_column_text(query, 0),
        sqlite3_column_text(query, 1));
  }
  return step == SQLITE_DONE ? SQLITE_OK : error_from_sqlite(handle_connection(handle));
}

int trust_check(StoreHandle *handle) {
  sqlite3 *db = connection_db(handle_connection(handle));
  bool has_attached = sqlite3_db_name(db, TRUST_FIRST_ATTACHED);
  if (!has_attached &&
      (handle_is_in_main(handle) || sqlite3_txn_state(db, NULL) != SQLITE_TXN_WRITE))
    return SQLITE_OK;
  int is_trusted = false;
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, -1, &is_trusted);
  if (is_trusted) return SQLITE_OK;
  TRY(trust_prepare_query(handle));
  sqlite3_stmt *query = *handle_statement(handle, KEPT_SCHEMAS);
  int code = query ? trust_search_schemas(handle, query) : SQLITE_OK;
  sqlite3_reset(query);
  return code;
}

int trust_find_store(Connection *connection, const char *name, StoreHandle **handle) {
  TRY(registry_find(connection, name, handle));
  int code = trust_check(*handle);
  if (!code) return SQLITE_OK;
  registry_release(*handle);
  *handle = NULL;
  return code;
}
