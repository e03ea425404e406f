/* The table-valued function ttl_backups([store]). It copies its few rows when it starts. */
#include "host/access.h"
#include "host/error.h"
#include "sql/convert.h"
#include "sql/declaration.h"
#include "sql/message.h"
#include "sql/plan.h"

enum { BACKUP_TIME, BACKUP_KEYS, BACKUP_STORE };

#define DECLARE_BACKUPS(time, ...) "CREATE TABLE x(time " time ", keys INTEGER, store HIDDEN)"

/* Counting keys is slow, so `keys` stands as the value, which a plan says whether it uses. */
static const Layout backups_layout = {DECLARATIONS(DECLARE_BACKUPS),
                                      {FIELD_BACKUP_TIME, FIELD_VALUE, FIELD_STORE}};

typedef struct {
  sqlite3_vtab_cursor base;
  Link *link;
  int64_t *times, *keys; /* one block */
  size_t count, position;
} BackupCursor;

static int backups_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                           sqlite3_vtab **table, char **error) {
  (void)db, (void)argc, (void)argv;
  return table_new_function(connection, &backups_layout, table, error);
}

static int backups_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  BackupCursor *cursor = sqlite3_malloc(sizeof *cursor);
  (void)table;
  if (!cursor) return SQLITE_NOMEM;
  *cursor = (BackupCursor){0};
  *result = &cursor->base;
  return SQLITE_OK;
}

static void forget_backups(BackupCursor *cursor) {
  table_let_go(cursor->link);
  sqlite3_free(cursor->times);
  *cursor = (BackupCursor){.base = cursor->base};
}

static int backups_close(sqlite3_vtab_cursor *cursor) {
  forget_backups((BackupCursor *)cursor);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static int copy_backups(BackupCursor *cursor, int flags) {
  Connection *connection = cursor->link->connection;
  TtlStore *store = cursor->link->store;
  TRY(declaration_check((Table *)cursor->base.pVtab, cursor->link, flags));
  connection->scan_present = ttl_present(store, connection_time_ms(connection));
  size_t count = ttl_backup_count(store);
  if (!count) return SQLITE_OK;
  cursor->times = sqlite3_malloc64(2 * count * sizeof *cursor->times);
  if (!cursor->times) return fail_for_memory(connection);
  for (size_t i = 0; i < count; i++) cursor->times[i] = ttl_backup_time(store, i);
  cursor->keys = cursor->times + count;
  if (flags & PLAN_USES_VALUE)
    TRY(status_code(cursor->link, ttl_backup_sizes(store, cursor->keys)));
  cursor->count = count;
  return SQLITE_OK;
}

static int list_backups(BackupCursor *cursor, int flags, const char *terms, sqlite3_value **argv) {
  forget_backups(cursor);
  TRY(table_take_store(((Table *)cursor->base.pVtab)->connection, flags, terms, argv,
                       &cursor->link));
  TRY(access_enter(cursor->link));
  return access_leave(cursor->link, copy_backups(cursor, flags));
}

static int backups_filter(sqlite3_vtab_cursor *cursor, int flags, const char *terms, int argc,
                          sqlite3_value **argv) {
  (void)argc;
  return table_report(cursor->pVtab, list_backups((BackupCursor *)cursor, flags, terms, argv));
}

static int backups_next(sqlite3_vtab_cursor *cursor) {
  ((BackupCursor *)cursor)->position++;
  return SQLITE_OK;
}

static int backups_eof(sqlite3_vtab_cursor *base) {
  const BackupCursor *cursor = (const BackupCursor *)base;
  return cursor->position >= cursor->count;
}

static int backups_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  const BackupCursor *cursor = (const BackupCursor *)base;
  if (column == BACKUP_TIME) give_time(context, cursor->link, cursor->times[cursor->position]);
  if (column == BACKUP_KEYS) sqlite3_result_int64(context, cursor->keys[cursor->position]);
  if (column == BACKUP_STORE)
    sqlite3_result_text(context, cursor->link->name, -1, SQLITE_TRANSIENT);
  return SQLITE_OK;
}

static int backups_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  const BackupCursor *cursor = (const BackupCursor *)base;
  *rowid = table_rowid(cursor->link, (int64_t)cursor->position + 1);
  return SQLITE_OK;
}

int backups_register(Connection *connection) {
  static const sqlite3_module module = {.xConnect = backups_connect,
                                        .xBestIndex = plan_query,
                                        .xDisconnect = table_free,
                                        .xOpen = backups_open,
                                        .xClose = backups_close,
                                        .xFilter = backups_filter,
                                        .xNext = backups_next,
                                        .xEof = backups_eof,
                                        .xColumn = backups_column,
                                        .xRowid = backups_rowid};
  return module_register(connection, "ttl_backups", &module);
}
