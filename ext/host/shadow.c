#include "host/shadow.h"

#include "host/error.h"
#include "host/statement.h"

int shadow_state(Connection *connection, const char *schema, const char *name, ShadowState *state) {
  char *table = sqlite3_mprintf("%s_" SHADOW_SUFFIX, name);
  *state = SHADOW_OURS;
  if (!table) return fail_for_memory(connection);
  sqlite3 *db = connection->db;
  int code = sqlite3_table_column_metadata(db, schema, table, "ttlstore_body", 0, 0, 0, 0, 0);
  if (code == SQLITE_ERROR) {
    code = sqlite3_table_column_metadata(db, schema, table, NULL, 0, 0, 0, 0, 0);
    *state = code ? SHADOW_ABSENT : SHADOW_FOREIGN;
  }
  sqlite3_free(table);
  return code && code != SQLITE_ERROR ? fail_as_sqlite_did(connection) : SQLITE_OK;
}

static int run_once(Connection *connection, int prepare_code, sqlite3_stmt **statement) {
  int code = prepare_code ? prepare_code : statement_run(connection, *statement);
  sqlite3_finalize(*statement);
  *statement = NULL;
  return code;
}

/* Prepares, runs and finalizes one statement. */
#define EXECUTE(connection, statement, ...)                                                        \
  run_once(connection, statement_prepare(connection, statement, __VA_ARGS__), statement)

int shadow_create(Connection *connection, const char *schema, const char *name, int64_t memory_id) {
  ShadowState state;
  sqlite3_stmt *statement = NULL;
  TRY(shadow_state(connection, schema, name, &state));
  if (state == SHADOW_OURS) return SQLITE_OK;
  if (state == SHADOW_FOREIGN) {
    return fail(connection, SQLITE_ERROR,
                "the store '%q' needs the table name '%q_" SHADOW_SUFFIX
                "', which is taken; rename one of them",
                name, name);
  }
  /* The comment lets shadow_is_gone() find a marker under any name. */
  char comment[32] = "";
  if (memory_id) sqlite3_snprintf(sizeof comment, comment, " /* %lld */", (long long)memory_id);
  TRY(EXECUTE(connection, &statement,
              "CREATE TABLE " SHADOW_TABLE
              "(ttlstore_id INTEGER PRIMARY KEY, ttlstore_sum, ttlstore_body%s)",
              schema, name, comment));
  if (!memory_id) return SQLITE_OK;
  return EXECUTE(connection, &statement, "INSERT INTO " SHADOW_TABLE " VALUES (%lld, 0, NULL)",
                 schema, name, (long long)memory_id);
}

int shadow_rename(Link *link, const char *name) {
  ShadowState state;
  sqlite3_stmt *statement = NULL;
  TRY(shadow_state(link->connection, link->schema, link->name, &state));
  if (state != SHADOW_OURS) return SQLITE_OK;
  return EXECUTE(link->connection, &statement,
                 "ALTER TABLE " SHADOW_TABLE " RENAME TO \"%w_" SHADOW_SUFFIX "\"", link->schema,
                 link->name, name);
}

int shadow_drop(Link *link) {
  ShadowState state;
  sqlite3_stmt *statement = NULL;
  TRY(shadow_state(link->connection, link->schema, link->name, &state));
  if (state != SHADOW_OURS) return SQLITE_OK;
  return EXECUTE(link->connection, &statement, "DROP TABLE " SHADOW_TABLE, link->schema,
                 link->name);
}

bool shadow_is_gone(Link *link) {
  Connection *connection = link->connection;
  if (link_transaction_state(link) < 0) return true;
  if (!link->memory_id) {
    ShadowState state;
    return !is_built_in(link->schema, link->name) &&
           !shadow_state(connection, link->schema, link->name, &state) && state != SHADOW_OURS;
  }
  int64_t found;
  return !statement_ask(connection, &found,
                        "SELECT 1 FROM temp.sqlite_master WHERE instr(sql, '/* %lld */')",
                        (long long)link->memory_id) &&
         !found;
}
