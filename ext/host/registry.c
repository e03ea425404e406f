#include "host/registry.h"

#include "host/error.h"
#include "host/shadow.h"
#include "host/statement.h"
#include "host/storage.h"
#include "reaper.h"
#include "sql/trust.h"

#define BUILT_IN_ALIAS "main." BUILT_IN_NAME

static void *host_resize(void *block, size_t size) {
  return sqlite3_realloc64(block, size);
}

static void host_randomize(void *bytes, size_t size) {
  sqlite3_randomness((int)size, bytes);
}

static void finalize_statements(Link *link, StatementId end) {
  for (StatementId id = 0; id < end; id++)
    statement_finalize(link->connection, &link->statements[id]);
}

static void unlist(Link *link) {
  Link **place = &link->connection->links;
  while (*place != link) place = &(*place)->next;
  *place = link->next;
}

/* The first with a name is the one that has it now. */
static void list_first(Link *link) {
  link->next = link->connection->links;
  link->connection->links = link;
}

void link_free(Link *link) {
  unlist(link);
  reaper_stop(link->reaper);
  ttl_close(link->store);
  sqlite3_free(link->schema);
  sqlite3_free(link->name);
  sqlite3_free(link->alias);
  sqlite3_free(link);
}

static Link *link_new(Connection *connection, const char *schema, const char *name,
                      int64_t memory_id, const TtlOptions *options) {
  Link *link = sqlite3_malloc(sizeof *link);
  if (!link) return NULL;
  TtlHost host = {host_resize, sqlite3_free, host_randomize};
  TtlRows rows = storage_rows(link);
  *link = (Link){.connection = connection,
                 .store = ttl_open(&host, memory_id ? NULL : &rows, options),
                 .schema = sqlite3_mprintf("%s", schema),
                 .name = sqlite3_mprintf("%s", name),
                 .memory_id = memory_id,
                 .number = connection->links_made++,
                 .in_main = !sqlite3_stricmp(schema, "main"),
                 .is_built_in = is_built_in(schema, name)};
  list_first(link);
  if (link->store && link->schema && link->name) return link;
  link_free(link);
  return NULL;
}

int link_rename(Link *link, const char *name) {
  char *copy = sqlite3_mprintf("%s", name);
  if (!copy) return fail_for_memory(link->connection);
  sqlite3_free(link->name);
  link->name = copy;
  link->is_built_in = is_built_in(link->schema, name);
  link->doubted = true;
  link->connection->naming++;
  unlist(link);
  list_first(link);
  finalize_statements(link, SQL_LOCK);
  return SQLITE_OK;
}

static bool has_name(const Link *link, const char *schema, const char *name) {
  return (!schema || !sqlite3_stricmp(link->schema, schema)) && !sqlite3_stricmp(link->name, name);
}

int link_open(Connection *connection, const char *schema, const char *name, int64_t memory_id,
              const TtlOptions *options, Link **result) {
  Link *link = connection->links;
  while (link && (link->dropped || link->memory_id != memory_id ||
                  (!memory_id && !has_name(link, schema, name)))) {
    link = link->next;
  }
  if (!link) link = link_new(connection, schema, name, memory_id, options);
  if (!link) return fail_for_memory(connection);
  link->users++;
  link->doubted = true;
  link->pager = PAGER_UNKNOWN;
  reaper_stop_if_detached(link);
  connection->naming++;
  connection->has_idle_links |= link->next != NULL;
  ttl_declare(link->store, options);
  /* Only a rename that was rolled back leaves a store in `temp` under the wrong name. */
  int code = has_name(link, schema, name) ? SQLITE_OK : link_rename(link, name);
  if (code) link_release(link);
  *result = code ? NULL : link;
  return code;
}

void link_release(Link *link) {
  if (!link || --link->users) return;
  finalize_statements(link, STATEMENTS);
  link->connection->naming++;
  link->connection->has_idle_links = true;
  if (link->dropped) link_free(link);
}

void link_collect(Connection *connection) {
  for (Link *link = connection->links; link; link = link->next) reaper_stop_if_detached(link);
  /* Inside a transaction, a rollback could still bring any of them back. */
  if (!connection->has_idle_links || !sqlite3_get_autocommit(connection->db)) return;
  connection->has_idle_links = false;
  for (Link *link = connection->links; link;) {
    /* Our own statement may be all that keeps a detached database's table connected. */
    if (link_transaction_state(link) < 0)
      statement_finalize(connection, &link->statements[SQL_CALL]);
    bool gone = !link->users && shadow_is_gone(link);
    Link *next = link->next;
    if (gone) link_free(link);
    link = next;
  }
}

/* Has SQLite resolve the name, as it would in a query, and sees which store it plans for. */
static int resolve_name(Connection *connection, const char *schema, const char *name, Link **link) {
  sqlite3_stmt *statement = NULL;
  connection->planned = NULL;
  int code = statement_prepare(connection, &statement, "SELECT 1 FROM \"%w%s%w\"",
                               schema ? schema : "", schema ? "\".\"" : "", name);
  *link = !code && connection->planned && has_name(connection->planned, schema, name)
              ? connection->planned
              : NULL;
  if (*link) (*link)->users++;
  sqlite3_finalize(statement);
  bool no_table =
      code == SQLITE_ERROR && connection->error && !strncmp(connection->error, "no such", 7);
  return no_table ? SQLITE_OK : code;
}

/* A dot divides a schema from a name, unless what comes before it is no schema. */
static int resolve_alias(Connection *connection, const char *alias, Link **link) {
  const char *dot = strchr(alias, '.');
  char *schema = sqlite3_mprintf("%.*s", dot ? (int)(dot - alias) : 0, alias);
  if (!schema) return fail_for_memory(connection);
  bool qualified = dot && sqlite3_txn_state(connection->db, schema) >= 0;
  int code = qualified ? resolve_name(connection, schema, dot + 1, link) : SQLITE_OK;
  sqlite3_free(schema);
  if (!code && !*link) code = resolve_name(connection, NULL, alias, link);
  if (code || *link) return code;
  if (!strcmp(alias, BUILT_IN_ALIAS)) {
    return fail(connection, SQLITE_ERROR,
                "a table or view named " BUILT_IN_NAME " hides the built-in store; rename it");
  }
  return fail(connection, SQLITE_ERROR,
              "there is no store named '%.100q'; CREATE VIRTUAL TABLE ... USING ttlstore makes one",
              alias);
}

static int find_by_alias(Connection *connection, const char *name, Link **result) {
  const char *alias = name ? name : BUILT_IN_ALIAS;
  link_collect(connection);
  for (Link *link = connection->links; link; link = link->next) {
    if (link->alias_naming != connection->naming || strcmp(link->alias, alias) != 0) continue;
    link->users++;
    *result = link;
    return SQLITE_OK;
  }
  *result = NULL;
  int code = resolve_alias(connection, alias, result);
  Link *link = *result;
  if (!link) return code;
  sqlite3_free(link->alias);
  link->alias = sqlite3_mprintf("%s", alias);
  link->alias_naming = link->alias ? connection->naming : 0;
  return SQLITE_OK;
}

int link_find(Connection *connection, const char *name, Link **result) {
  TRY(find_by_alias(connection, name, result));
  int code = trust_check(*result);
  if (!code) return SQLITE_OK;
  link_release(*result);
  *result = NULL;
  return code;
}
