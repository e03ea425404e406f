/* The table-valued function ttl_history([store]). */
#include "sql/columns.h"
#include "sql/plan.h"
#include "sql/vtab_cursor.h"

#define DECLARE_HISTORY(time, ...)                                                                 \
  "CREATE TABLE x(key, value, since " time ", until " time ", reason TEXT, store HIDDEN)"

static const Layout history_layout = {
    DECLARATIONS(DECLARE_HISTORY),
    {FIELD_KEY, FIELD_VALUE, FIELD_SINCE, FIELD_END, FIELD_REASON, FIELD_STORE}};

static int history_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                           sqlite3_vtab **table, char **error) {
  (void)db, (void)argc, (void)argv;
  return table_new_function(connection, &history_layout, table, error);
}

int history_register(Connection *connection) {
  static const sqlite3_module module = {.xConnect = history_connect,
                                        .xBestIndex = plan_query,
                                        .xDisconnect = table_free,
                                        .xOpen = cursor_open,
                                        .xClose = cursor_close,
                                        .xFilter = cursor_filter,
                                        .xNext = cursor_next,
                                        .xEof = cursor_eof,
                                        .xColumn = cursor_column,
                                        .xRowid = cursor_rowid};
  return module_register(connection, "ttl_history", &module);
}
