#include "sql/history_table.h"

#include "sql/columns.h"
#include "sql/declaration.h"
#include "sql/plan.h"
#include "sql/session.h"
#include "sql/vtab.h"
#include "sql/vtab_cursor.h"

#define DECLARE_HISTORY(time, ...)                                                                 \
  "CREATE TABLE x(key, value, since " time ", until " time                                         \
  ", reason TEXT, store HIDDEN, tag BLOB HIDDEN)"

#define DECLARE_BACKUP_KEYS(time, duration, hidden_time)                                           \
  "CREATE TABLE x(key, value, ttl " duration ", tag, backup_time " hidden_time ", store HIDDEN)"

static const VtabLayout history_table_layout = {
    DECLARATIONS(DECLARE_HISTORY),
    {FIELD_KEY, FIELD_VALUE, FIELD_SINCE, FIELD_END, FIELD_REASON, FIELD_STORE, FIELD_TAG},
    TTL_SCAN_HISTORY};

static const VtabLayout history_table_backup_layout = {
    DECLARATIONS(DECLARE_BACKUP_KEYS),
    {FIELD_KEY, FIELD_VALUE, FIELD_TTL, FIELD_TAG, FIELD_NOW, FIELD_STORE},
    TTL_SCAN_BACKUP};

/* The first argument is the name of the module. */
static int history_table_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                                 sqlite3_vtab **table, char **error) {
  (void)db, (void)argc;
  bool is_history = !sqlite3_stricmp(argv[0], "ttl_history");
  return declaration_new_table(
      connection, is_history ? &history_table_layout : &history_table_backup_layout, table, error);
}

int history_table_register(Connection *connection) {
  static const sqlite3_module module = {.xConnect = history_table_connect,
                                        .xBestIndex = plan_query,
                                        .xDisconnect = vtab_free,
                                        .xOpen = vtab_cursor_open,
                                        .xClose = vtab_cursor_close,
                                        .xFilter = vtab_cursor_filter,
                                        .xNext = vtab_cursor_next,
                                        .xEof = vtab_cursor_eof,
                                        .xColumn = vtab_cursor_column,
                                        .xRowid = vtab_cursor_rowid};
  TRY(session_add_module(connection, "ttl_history", &module));
  return session_add_module(connection, "ttl_backup_keys", &module);
}
