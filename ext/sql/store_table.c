/* The ttlstore module: a store's table from its creation to its end. */
#include "host/access.h"
#include "host/error.h"
#include "host/shadow.h"
#include "host/statement.h"
#include "host/storage.h"
#include "host/txn.h"
#include "reaper.h"
#include "sql/columns.h"
#include "sql/declaration.h"
#include "sql/options.h"
#include "sql/plan.h"
#include "sql/stats.h"
#include "sql/trust.h"
#include "sql/update.h"
#include "sql/vtab_cursor.h"

static Link *link_of(sqlite3_vtab *table) {
  return ((Table *)table)->link;
}

/* ---- Creating and connecting ---- */

/* SQLite calls the same constructor to create and to connect, as the built-in table requires. It
 * creates from a running statement that writes and gives no rows, never from the extension's own
 * SQL, and straight after it has added the table as the last row of the schema. */
static int is_being_created(Connection *connection, const char *schema, const char *name,
                            bool *is_new) {
  *is_new = false;
  if (connection->own_sql_depth || sqlite3_txn_state(connection->db, schema) != SQLITE_TXN_WRITE ||
      !connection_writers(connection).plain) {
    return SQLITE_OK;
  }
  int64_t is_last;
  TRY(statement_ask(connection, &is_last,
                    "SELECT name = %Q FROM \"%w\".sqlite_master ORDER BY rowid DESC LIMIT 1", name,
                    schema));
  *is_new = is_last;
  return SQLITE_OK;
}

static int open_memory_store(Connection *connection, const char *name, const TtlOptions *options,
                             Link **link) {
  int64_t id;
  TRY(marker_find(connection, name, &id));
  bool is_new = false;
  if (!id) TRY(is_being_created(connection, "temp", name, &is_new));
  if (is_new) {
    if (options->wall_clock) TRY(declaration_add_wall_clock(connection));
    sqlite3_randomness(sizeof id, &id);
    id = (id & INT64_MAX) | 1;
    sqlite3_int64 rowid = sqlite3_last_insert_rowid(connection->db);
    int code = shadow_create(connection, "temp", name, id);
    sqlite3_set_last_insert_rowid(connection->db, rowid);
    TRY(code);
  }
  /* With no marker it is damaged, but it must still connect so that it can be dropped. */
  return link_open(connection, "temp", name, id ? id : -1, options, link);
}

static int write_options(Link *link, const TtlOptions *options) {
  TtlResult result;
  if (!ttl_is_stored(link->store)) {
    if (options->wall_clock) TRY(declaration_add_wall_clock(link->connection));
    sample_take(&link->sample, link->connection);
    int code = access_write(link, &(TtlRequest){.op = TTL_CONFIGURE, .options = options}, &result);
    /* No table is listening yet, so the store will learn the outcome from storage. */
    if (!link->listener) ttl_abandon(link->store);
    return code;
  }
  if (ttl_options(link->store)->declared || !options->declared) return SQLITE_OK;
  return fail(link->connection, SQLITE_ERROR,
              "the built-in store is already in use; change its options with ttl_config");
}

static int create_if_new(Link *link, const TtlOptions *options) {
  bool built_in = is_built_in(link->schema, link->name);
  if (link->busy || (built_in && !options->declared)) return SQLITE_OK;
  bool is_new;
  TRY(is_being_created(link->connection, link->schema, link->name, &is_new));
  if (!is_new) return SQLITE_OK;
  ShadowState state;
  TRY(shadow_state(link->connection, link->schema, link->name, &state));
  if (state == SHADOW_OURS && !built_in) return SQLITE_OK;
  TRY(shadow_create(link->connection, link->schema, link->name, 0));
  TRY(access_enter(link));
  return access_leave(link, write_options(link, options));
}

static int open_store(Connection *connection, int argc, const char *const *argv, Link **link) {
  const char *schema = argv[1], *name = argv[2];
  TtlOptions options;
  TRY(options_parse(connection, argc - 3, argv + 3, &options));
  if (!sqlite3_stricmp(schema, "temp")) return open_memory_store(connection, name, &options, link);
  TRY(link_open(connection, schema, name, 0, &options, link));
  return create_if_new(*link, &options);
}

static int store_connect(sqlite3 *db, void *state, int argc, const char *const *argv,
                         sqlite3_vtab **result, char **error) {
  Connection *connection = state;
  sqlite3_vtab *base;
  sqlite3_vtab_config(db, SQLITE_VTAB_CONSTRAINT_SUPPORT, 1);
  TRY(table_new(connection, &store_layout, &base));
  int code = table_report(base, open_store(connection, argc, argv, &((Table *)base)->link));
  if (!code) code = declaration_choose((Table *)base);
  if (code) {
    table_abandon(base, error);
    return code;
  }
  *result = base;
  return SQLITE_OK;
}

static int store_disconnect(sqlite3_vtab *table) {
  link_of(table)->connection->naming++;
  enrol_withdraw(link_of(table), table);
  cursor_free(((Table *)table)->spare);
  return table_free(table);
}

static int store_destroy(sqlite3_vtab *table) {
  Link *link = link_of(table);
  TRY(table_report(table, shadow_drop(link)));
  link->doubted = true;
  link->dropped = sqlite3_get_autocommit(link->connection->db);
  /* The caller's statement would keep an older instance, and so the store's memory, alive. */
  statement_finalize(link->connection, &link->statements[SQL_CALL]);
  return store_disconnect(table);
}

static int rename_store(Link *link, const char *name) {
  TRY(shadow_rename(link, name));
  TRY(link_rename(link, name));
  return reaper_rename(link);
}

static int store_rename(sqlite3_vtab *table, const char *name) {
  return table_report(table, rename_store(link_of(table), name));
}

static int is_shadow_name(const char *suffix) {
  return !sqlite3_stricmp(suffix, SHADOW_SUFFIX);
}

static int store_integrity(sqlite3_vtab *table, const char *schema, const char *name, int quick,
                           char **damage) {
  (void)schema, (void)name, (void)quick;
  return table_report(table, stats_check(link_of(table), damage));
}

/* Any schema can name the built-in table, unlike the others. */
static int check_caller(sqlite3_vtab *table) {
  Link *link = link_of(table);
  return link->is_built_in ? table_report(table, trust_check(link)) : SQLITE_OK;
}

static int store_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  TRY(check_caller(table));
  return cursor_open(table, cursor);
}

static int store_update(sqlite3_vtab *table, int argc, sqlite3_value **argv, sqlite3_int64 *rowid) {
  TRY(check_caller(table));
  return update_row(table, argc, argv, rowid);
}

/* ---- Transactions ---- */

static int store_begin(sqlite3_vtab *table) {
  return table_report(table, enrol_table(link_of(table), table, true));
}

static int store_sync(sqlite3_vtab *table) {
  TRY(table_report(table, access_before_commit(link_of(table))));
  return table_report(table, enrol_sync(link_of(table), table));
}

static int store_commit(sqlite3_vtab *table) {
  enrol_commit(link_of(table), table);
  return SQLITE_OK;
}

static int store_rollback(sqlite3_vtab *table) {
  enrol_rollback(link_of(table), table);
  return SQLITE_OK;
}

static int store_savepoint(sqlite3_vtab *table, int level) {
  return table_report(table, enrol_savepoint(link_of(table), table, level));
}

static int store_release(sqlite3_vtab *table, int level) {
  enrol_release(link_of(table), table, level);
  return SQLITE_OK;
}

static int store_rollback_to(sqlite3_vtab *table, int level) {
  enrol_rollback_to(link_of(table), table, level);
  return SQLITE_OK;
}

int stores_register(Connection *connection) {
  /* SQLite 3.44 added xIntegrity at the end. With older headers it goes just after the structure,
   * where newer hosts look for it and older ones do not. */
  static const struct {
    sqlite3_module methods;
    int (*integrity)(sqlite3_vtab *, const char *, const char *, int, char **);
  } module = {{
                  .iVersion = 4,
                  .xCreate = store_connect,
                  .xConnect = store_connect,
                  .xBestIndex = plan_query,
                  .xDisconnect = store_disconnect,
                  .xDestroy = store_destroy,
                  .xOpen = store_open,
                  .xClose = cursor_close,
                  .xFilter = cursor_filter,
                  .xNext = cursor_next,
                  .xEof = cursor_eof,
                  .xColumn = cursor_column,
                  .xUpdate = store_update,
                  .xBegin = store_begin,
                  .xSync = store_sync,
                  .xCommit = store_commit,
                  .xRollback = store_rollback,
                  .xRename = store_rename,
                  .xSavepoint = store_savepoint,
                  .xRelease = store_release,
                  .xRollbackTo = store_rollback_to,
                  .xShadowName = is_shadow_name,
#if SQLITE_VERSION_NUMBER >= 3044000
                  .xIntegrity = store_integrity,
#endif
              },
              store_integrity};
  return module_register(connection, "ttlstore", &module.methods);
}
