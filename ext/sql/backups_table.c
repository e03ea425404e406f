#include "sql/backups_table.h"

#include "host/access.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "sql/columns.h"
#include "sql/convert.h"
#include "sql/declaration.h"
#include "sql/message.h"
#include "sql/plan.h"
#include "sql/session.h"
#include "sql/vtab.h"

enum { BACKUP_TIME, BACKUP_KEYS, BACKUP_STORE };

#define DECLARE_BACKUPS(time, ...) "CREATE TABLE x(time " time ", keys INTEGER, store HIDDEN)"

static const VtabLayout backups_table_layout = {
    DECLARATIONS(DECLARE_BACKUPS), .fields = {FIELD_BACKUP_TIME, FIELD_NONE, FIELD_STORE}};

typedef struct {
  sqlite3_vtab_cursor base;
  StoreHandle *handle;
  TtlBackup *backups;
  size_t count, position;
} BackupCursor;

static int backups_table_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                                 sqlite3_vtab **table, char **error) {
  (void)db, (void)argc, (void)argv;
  return declaration_new_table(connection, &backups_table_layout, table, error);
}

static int backups_table_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  BackupCursor *cursor = sqlite3_malloc(sizeof *cursor);
  (void)table;
  if (!cursor) return SQLITE_NOMEM;
  *cursor = (BackupCursor){0};
  *result = &cursor->base;
  return SQLITE_OK;
}

static void backups_table_forget(BackupCursor *cursor) {
  plan_release_store(cursor->handle);
  sqlite3_free(cursor->backups);
  *cursor = (BackupCursor){.base = cursor->base};
}

static int backups_table_close(sqlite3_vtab_cursor *cursor) {
  backups_table_forget((BackupCursor *)cursor);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static int backups_table_copy(BackupCursor *cursor, int flags) {
  Connection *connection = handle_connection(cursor->handle);
  TtlStore *store = handle_store(cursor->handle);
  TRY(declaration_check((Vtab *)cursor->base.pVtab, cursor->handle, flags));
  session_of(connection)->scan_present = ttl_present(store, connection_time_ms(connection));
  size_t count;
  TRY(message_check(cursor->handle, ttl_count_backups(store, &count)));
  if (!count) return SQLITE_OK;
  cursor->backups = sqlite3_malloc64(count * sizeof *cursor->backups);
  if (!cursor->backups) return error_no_memory(connection);
  for (size_t i = 0; i < count; i++) cursor->backups[i] = ttl_backup_at(store, i);
  cursor->count = count;
  return SQLITE_OK;
}

static int backups_table_list(BackupCursor *cursor, int flags, const char *terms,
                              sqlite3_value **argv) {
  backups_table_forget(cursor);
  TRY(plan_take_store(((Vtab *)cursor->base.pVtab)->connection, flags, terms, argv,
                      &cursor->handle));
  TRY(access_enter(cursor->handle));
  return access_leave(cursor->handle, backups_table_copy(cursor, flags));
}

static int backups_table_filter(sqlite3_vtab_cursor *cursor, int flags, const char *terms, int argc,
                                sqlite3_value **argv) {
  (void)argc;
  return vtab_report(cursor->pVtab, backups_table_list((BackupCursor *)cursor, flags, terms, argv));
}

static int backups_table_next(sqlite3_vtab_cursor *cursor) {
  ((BackupCursor *)cursor)->position++;
  return SQLITE_OK;
}

static int backups_table_eof(sqlite3_vtab_cursor *base) {
  const BackupCursor *cursor = (const BackupCursor *)base;
  return cursor->position >= cursor->count;
}

static int backups_table_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  const BackupCursor *cursor = (const BackupCursor *)base;
  if (column == BACKUP_TIME)
    convert_give_time(context, cursor->handle, cursor->backups[cursor->position].time);
  if (column == BACKUP_KEYS) sqlite3_result_int64(context, cursor->backups[cursor->position].keys);
  if (column == BACKUP_STORE)
    sqlite3_result_text(context, handle_name(cursor->handle), -1, SQLITE_TRANSIENT);
  return SQLITE_OK;
}

static int backups_table_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  const BackupCursor *cursor = (const BackupCursor *)base;
  *rowid = vtab_rowid(cursor->handle, (int64_t)cursor->position + 1);
  return SQLITE_OK;
}

int backups_table_register(Connection *connection) {
  static const sqlite3_module module = {.xConnect = backups_table_connect,
                                        .xBestIndex = plan_query,
                                        .xDisconnect = vtab_free,
                                        .xOpen = backups_table_open,
                                        .xClose = backups_table_close,
                                        .xFilter = backups_table_filter,
                                        .xNext = backups_table_next,
                                        .xEof = backups_table_eof,
                                        .xColumn = backups_table_column,
                                        .xRowid = backups_table_rowid};
  return session_add_module(connection, "ttl_backups", &module);
}
