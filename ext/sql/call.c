#include "sql/call.h"

#include "host/access.h"
#include "host/close_hook.h"
#include "host/error.h"
#include "host/statement.h"
#include "sql/convert.h"
#include "sql/declaration.h"
#include "sql/options.h"
#include "sql/quantity.h"

const char *role_name(Role role) {
  static const char *const names[ROLES] = {
      "",      "key",       "value",    "now",          "ttl",         "expires",
      "delta", "lease",     "window",   "token",        "backup_time", "budget",
      "name",  "timestamp", "interval", "unix_seconds", "store"};
  return names[role];
}

static int read_lease(const Call *call, int64_t *lease) {
  TRY(read_duration(call->link, call->arguments[ARG_LEASE], "lease", lease));
  return *lease ? SQLITE_OK
                : fail_for_value(call->link->connection, "lease", "a duration", &(TtlValue){0});
}

static int read_window(const Call *call, int64_t *window) {
  TtlValue value;
  TRY(read_value(call->link->connection, call->arguments[ARG_WINDOW], &value));
  if (quantity_span(&value, link_has_wall_clock(call->link), window) && !*window) return SQLITE_OK;
  return read_duration(call->link, call->arguments[ARG_WINDOW], "window", window);
}

static int read_budget(const Call *call, int64_t *budget) {
  TtlValue value;
  *budget = TTL_NO_BUDGET;
  TRY(read_value(call->link->connection, call->arguments[ARG_BUDGET], &value));
  if (value.type == TTL_NULL || (quantity_scale(&value, 1, false, budget) && *budget >= 0))
    return SQLITE_OK;
  return fail_for_value(call->link->connection, "budget", "a count of entries", &value);
}

/* The one further argument that some operations have. */
static int read_number(const Call *call, TtlRequest *request) {
  Link *link = call->link;
  sqlite3_value *const *arguments = call->arguments;
  int64_t *number = &request->number;
  switch (call->op) {
  case TTL_INCR: return read_integer(link->connection, arguments[ARG_DELTA], "delta", number);
  case TTL_CLAIM: TRY(read_lease(call, &request->ttl)); return read_window(call, number);
  case TTL_SWEEP: return read_budget(call, number);
  case TTL_FILL:
  case TTL_RELEASE:
    /* A refused claim gives NULL, which like any wrong token holds nothing. */
    if (is_null(arguments[ARG_TOKEN])) return SQLITE_OK;
    return read_integer(link->connection, arguments[ARG_TOKEN], "token", number);
  case TTL_RESTORE:
  case TTL_DROP_BACKUP:
    return read_time(link, arguments[ARG_BACKUP_TIME], "backup_time", &link->sample.ms, number);
  default: return SQLITE_OK;
  }
}

static int read_arguments(const Call *call, TtlRequest *request, TtlOptions *options) {
  Link *link = call->link;
  Connection *connection = link->connection;
  sqlite3_value *const *arguments = call->arguments;
  if (ttl_op_has_time(call->op)) TRY(read_write_time(link, arguments[ARG_NOW], &request->now));
  TRY(read_value(connection, arguments[ARG_KEY], &request->key));
  TRY(read_value(connection, arguments[ARG_VALUE], &request->value));
  TRY(read_duration(link, arguments[ARG_TTL], "ttl", &request->ttl));
  request->has_expires = !is_null(arguments[ARG_EXPIRES]);
  if (request->has_expires) TRY(read_deadline(link, arguments[ARG_EXPIRES], &request->expires));
  if (call->op != TTL_CONFIGURE) return read_number(call, request);

  TtlValue name;
  TRY(read_value(connection, arguments[ARG_NAME], &name));
  *options = *ttl_options(link->store);
  request->options = options;
  return options_set(connection, options, &name, &request->value);
}

int call_to_request(Call *call, TtlRequest *request, TtlOptions *options) {
  *request = (TtlRequest){.op = call->op};
  int code = read_arguments(call, request, options);
  call->bad_argument = code == SQLITE_ERROR;
  return code;
}

static int run_inside(Call *call) {
  Link *link = call->link;
  if (link_has_wall_clock(link) && call->context) sample_take(&link->sample, link->connection);
  if (link_has_wall_clock(link) && !call->context) sample_share(&link->sample, link->connection);
  TtlRequest request;
  TtlOptions options = {0};
  TtlResult result;
  TRY(call_to_request(call, &request, &options));
  /* This comes first, so that nothing can fail once the write has been made. */
  if (call->op == TTL_CONFIGURE && options.wall_clock) TRY(declaration_expect_wall_clock(link));
  TRY(access_write(link, &request, &result));
  if (!call->context) return SQLITE_OK;
  if (call->op == TTL_BACKUP && result.value.type) {
    give_time(call->context, link, result.value.integer);
  } else {
    give_result(call->context, link, &result);
  }
  return SQLITE_OK;
}

int call_run(Call *call) {
  int code = access_enter(call->link);
  /* A reset is the way out for a store too damaged to open. */
  if (code == SQLITE_CORRUPT_VTAB && call->op == TTL_RESET && !call->link->memory_id) {
    call->link->busy = true;
    code = SQLITE_OK;
  }
  return code ? code : access_leave(call->link, run_inside(call));
}

/* The INSERT takes the write lock, enrols the table, and commits if nothing else is open. */
static int run_through_insert(Call *call) {
  Link *link = call->link;
  Connection *connection = link->connection;

  /* The statement is ours while it runs, whatever a hook may call meanwhile. */
  sqlite3_stmt *insert = link->statements[SQL_CALL];
  link->statements[SQL_CALL] = NULL;
  bool keep = anchor_holds(connection);
  int code =
      statement_prepare(connection, &insert, "INSERT INTO \"%w\".\"%w\"(ttlstore_row) VALUES (?)",
                        link->schema, link->name);
  call->arrived = false;
  if (!code) {
    sqlite3_bind_pointer(insert, 1, call, CALL_POINTER, NULL);
    code = statement_run(connection, insert);
    sqlite3_clear_bindings(insert);
  }
  if (!code && !call->arrived) {
    code = fail(connection, SQLITE_ERROR, "the write did not reach the store '%q'", link->name);
  }
  connection->store_missed |= code == SQLITE_ERROR && !call->arrived;
  if (keep && call->arrived && !link->statements[SQL_CALL]) {
    link->statements[SQL_CALL] = insert;
  } else {
    sqlite3_finalize(insert);
  }
  return code;
}

int call_submit(Call *call) {
  const Link *link = call->link;
  Connection *connection = link->connection;
  bool is_enrolled = link->hears_all && !sqlite3_get_autocommit(connection->db);
  int64_t host_changes = connection_host_changes(connection);
  int code = link->busy || is_enrolled ? call_run(call) : run_through_insert(call);
  connection->own_changes = sqlite3_total_changes64(connection->db) - host_changes;
  return code;
}
