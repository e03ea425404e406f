#include "host/shadow.h"

#include "host/error.h"
#include "host/handle.h"
#include "host/statement.h"

int shadow_state(Connection *connection, const char *schema, const char *name, ShadowState *state) {
  char *table = sqlite3_mprintf("%s_" SHADOW_SUFFIX, name);
  *state = SHADOW_OURS;
  if (!table) return error_no_memory(connection);
  sqlite3 *db = connection->db;
  int code = sqlite3_table_column_metadata(db, schema, table, "ttlstore_body", 0, 0, 0, 0, 0);
  if (code == SQLITE_ERROR) {
    code = sqlite3_table_column_metadata(db, schema, table, NULL, 0, 0, 0, 0, 0);
    *state = code ? SHADOW_ABSENT : SHADOW_FOREIGN;
  }
  sqlite3_free(table);
  return code && code != SQLITE_ERROR ? error_from_sqlite(connection) : SQLITE_OK;
}

int shadow_create(Connection *connection, const char *schema, const char *name, int64_t marker_id) {
  ShadowState state;
  TRY(shadow_state(connection, schema, name, &state));
  if (state == SHADOW_OURS) return SQLITE_OK;
  if (state == SHADOW_FOREIGN) {
    return error_raise(connection, SQLITE_ERROR,
                       "the store '%q' needs the table name '%q_" SHADOW_SUFFIX
                       "', which is taken; rename one of them",
                       name, name);
  }
  /* The comment lets shadow_is_gone() find a marker under any name. */
  char comment[32] = "";
  if (marker_id) sqlite3_snprintf(sizeof comment, comment, " /* %lld */", (long long)marker_id);
  TRY(statement_execute(connection,
                        "CREATE TABLE " SHADOW_TABLE
                        "(ttlstore_id INTEGER PRIMARY KEY, ttlstore_sum, ttlstore_body%s)",
                        schema, name, comment));
  if (!marker_id) return SQLITE_OK;
  sqlite3_int64 rowid = sqlite3_last_insert_rowid(connection->db);
  int code = statement_execute(connection, "INSERT INTO " SHADOW_TABLE " VALUES (%lld, 0, NULL)",
                               schema, name, (long long)marker_id);
  sqlite3_set_last_insert_rowid(connection->db, rowid);
  return code;
}

int shadow_find_marker(Connection *connection, const char *name, int64_t *marker_id) {
  ShadowState state;
  *marker_id = 0;
  TRY(shadow_state(connection, "temp", name, &state));
  if (state != SHADOW_OURS) return SQLITE_OK;
  return statement_ask(connection, marker_id, "SELECT ttlstore_id FROM " SHADOW_TABLE, "temp",
                       name);
}

int shadow_rename(StoreHandle *handle, const char *name) {
  ShadowState state;
  TRY(shadow_state(handle->connection, handle->schema, handle->name, &state));
  if (state != SHADOW_OURS) return SQLITE_OK;
  return statement_execute(handle->connection,
                           "ALTER TABLE " SHADOW_TABLE " RENAME TO \"%w_" SHADOW_SUFFIX "\"",
                           handle->schema, handle->name, name);
}

int shadow_drop(StoreHandle *handle) {
  ShadowState state;
  TRY(shadow_state(handle->connection, handle->schema, handle->name, &state));
  if (state != SHADOW_OURS) return SQLITE_OK;
  return statement_execute(handle->connection, "DROP TABLE " SHADOW_TABLE, handle->schema,
                           handle->name);
}

bool shadow_is_gone(StoreHandle *handle) {
  Connection *connection = handle->connection;
  if (handle_database_state(handle) < 0) return true;
  if (handle->place != PLACE_TEMP) {
    ShadowState state;
    return !handle->is_built_in &&
           !shadow_state(connection, handle->schema, handle->name, &state) && state != SHADOW_OURS;
  }
  int64_t found;
  return !statement_ask(connection, &found,
                        "SELECT 1 FROM temp.sqlite_master WHERE instr(sql, '/* %lld */')",
                        (long long)handle->marker_id) &&
         !found;
}
