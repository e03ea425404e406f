#include "sql/call.h"

#include "host/access.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/registry.h"
#include "host/statement.h"
#include "host/statement_time.h"
#include "host/txn.h"
#include "sql/convert.h"
#include "sql/declaration.h"
#include "sql/message.h"
#include "sql/options.h"
#include "sql/quantity.h"

const char *call_role_name(Role role) {
  static const char *const names[ROLES] = {
      "",          "key",   "value",    "now",          "ttl",         "expires", "tag",
      "delta",     "lease", "window",   "token",        "backup_time", "budget",  "name",
      "timestamp", "time",  "interval", "unix_seconds", "store"};
  return names[role];
}

static int call_read_lease(const Call *call, int64_t *lease) {
  TRY(convert_read_duration(call->handle, call->arguments[ARG_LEASE], "lease", lease));
  return *lease ? SQLITE_OK
                : convert_refuse(handle_connection(call->handle), "lease", "a duration",
                                 &(TtlValue){0});
}

static int call_read_window(const Call *call, int64_t *window) {
  TtlValue value;
  TRY(convert_read_value(handle_connection(call->handle), call->arguments[ARG_WINDOW], &value));
  if (quantity_span(&value, handle_has_wall_clock(call->handle), window) && !*window)
    return SQLITE_OK;
  return convert_read_duration(call->handle, call->arguments[ARG_WINDOW], "window", window);
}

static int call_read_budget(const Call *call, int64_t *budget) {
  TtlValue value;
  *budget = TTL_NO_BUDGET;
  TRY(convert_read_value(handle_connection(call->handle), call->arguments[ARG_BUDGET], &value));
  if (value.type == TTL_NULL || (quantity_scale(&value, 1, false, budget) && *budget >= 0))
    return SQLITE_OK;
  return convert_refuse(handle_connection(call->handle), "budget", "a count of entries", &value);
}

/* The one further argument that some operations have. */
static int call_read_number(const Call *call, TtlRequest *request) {
  StoreHandle *handle = call->handle;
  sqlite3_value *const *arguments = call->arguments;
  Connection *connection = handle_connection(handle);
  int64_t system_ms = statement_time_ms(handle);
  switch (call->op) {
  case TTL_INCR:
    return convert_read_integer(connection, arguments[ARG_DELTA], "delta", &request->delta);
  case TTL_CLAIM:
    TRY(call_read_lease(call, &request->claim.lease));
    return call_read_window(call, &request->claim.window);
  case TTL_SWEEP: return call_read_budget(call, &request->budget);
  case TTL_FILL:
  case TTL_RELEASE:
    /* A refused claim gives NULL, which like any wrong token holds nothing. */
    if (sql_is_null(arguments[ARG_TOKEN])) return SQLITE_OK;
    return convert_read_integer(connection, arguments[ARG_TOKEN], "token", &request->token);
  case TTL_RESTORE:
  case TTL_DROP_BACKUP:
    return convert_read_backup_times(handle, arguments[ARG_BACKUP_TIME], system_ms,
                                     &request->backup_times);
  case TTL_REWIND:
    return convert_read_time(handle, arguments[ARG_TIME], "time", system_ms, &request->target);
  default: return SQLITE_OK;
  }
}

static int call_read_arguments(const Call *call, TtlRequest *request, TtlOptions *options) {
  StoreHandle *handle = call->handle;
  Connection *connection = handle_connection(handle);
  sqlite3_value *const *arguments = call->arguments;
  if (ttl_op_has_time(call->op))
    TRY(convert_read_write_time(handle, arguments[ARG_NOW], &request->when));
  TRY(convert_read_value(connection, arguments[ARG_KEY], &request->key));
  TRY(convert_read_value(connection, arguments[ARG_VALUE], &request->value));
  TRY(convert_read_value(connection, arguments[ARG_TAG], &request->tag));
  TRY(convert_read_duration(handle, arguments[ARG_TTL], "ttl", &request->ttl));
  request->has_expires = !sql_is_null(arguments[ARG_EXPIRES]);
  if (request->has_expires)
    TRY(convert_read_deadline(handle, arguments[ARG_EXPIRES], &request->expires));
  if (call->op != TTL_CONFIGURE) return call_read_number(call, request);

  TtlValue name;
  TRY(convert_read_value(connection, arguments[ARG_NAME], &name));
  *options = *ttl_options(handle_store(handle));
  request->options = options;
  return options_set(connection, options, &name, &request->value);
}

int call_to_request(Call *call, TtlRequest *request, TtlOptions *options) {
  TTL_ASSERT(handle_is_busy(call->handle));
  *request = (TtlRequest){.op = call->op};
  int code = call_read_arguments(call, request, options);
  call->bad_argument = code == SQLITE_ERROR;
  return code;
}

static int call_run_inside(Call *call) {
  StoreHandle *handle = call->handle;
  if (handle_has_wall_clock(handle) && call->context) statement_time_take(handle);
  if (handle_has_wall_clock(handle) && !call->context) statement_time_share(handle);
  TtlRequest request;
  TtlOptions options = {0};
  TtlResult result;
  TRY(call_to_request(call, &request, &options));
  /* This comes first, so that nothing can fail once the write has been made. */
  if (call->op == TTL_CONFIGURE && options.wall_clock) TRY(declaration_expect_wall_clock(handle));
  TRY(message_check(handle, access_write(handle, &request, &result)));
  if (!call->context) return SQLITE_OK;
  if (call->op == TTL_BACKUP && result.value.type) {
    convert_give_time(call->context, handle, result.value.integer);
  } else if (call->op == TTL_REPAIR) {
    char *report = sqlite3_mprintf("{\"keys\":%lld}", (long long)result.value.integer);
    if (!report) return error_no_memory(handle_connection(handle));
    sqlite3_result_text(call->context, report, -1, sqlite3_free);
  } else {
    convert_give_result(call->context, &result);
  }
  return SQLITE_OK;
}

int call_run(Call *call) {
  /* These two are the way out for a store too damaged to open. */
  TRY(call->op == TTL_RESET || call->op == TTL_REPAIR ? access_enter_damaged(call->handle)
                                                      : access_enter(call->handle));
  return access_leave(call->handle, call_run_inside(call));
}

/* dqlite replicates a commit only if the client's statement gives no rows. It would acknowledge any
 * other commit without sending it to a node, and abort at the next write. */
static int call_check_replication(const StoreHandle *handle) {
  Connection *connection = handle_connection(handle);
  if (!handle_is_on_dqlite(handle) || !sqlite3_get_autocommit(connection_db(connection)) ||
      connection_writers(connection).plain) {
    return SQLITE_OK;
  }
  return error_raise(connection, SQLITE_ERROR,
                     "dqlite does not replicate a write that a query commits; INSERT with the op "
                     "column instead, or call the function between BEGIN and COMMIT");
}

/* The INSERT takes the write lock, joins the transaction, and commits if nothing else is open. */
static int call_run_through_insert(Call *call) {
  StoreHandle *handle = call->handle;
  Connection *connection = handle_connection(handle);
  TRY(call_check_replication(handle));

  /* The statement is ours while it runs, whatever a hook may call meanwhile. */
  sqlite3_stmt *insert = *handle_statement(handle, KEPT_CALL);
  *handle_statement(handle, KEPT_CALL) = NULL;
  bool keep = statement_set_close_hook(connection);
  int code =
      statement_prepare(connection, &insert, "INSERT INTO \"%w\".\"%w\"(ttlstore_row) VALUES (?)",
                        handle_schema(handle), handle_name(handle));
  call->arrived = false;
  if (!code) {
    sqlite3_bind_pointer(insert, 1, call, CALL_POINTER, NULL);
    code = statement_run(connection, insert);
    sqlite3_clear_bindings(insert);
  }
  if (!code && !call->arrived) {
    code = error_raise(connection, SQLITE_ERROR, "the write did not reach the store '%q'",
                       handle_name(handle));
  }
  if (code == SQLITE_ERROR && !call->arrived) registry_note_missing_store(connection);
  if (keep && call->arrived && !*handle_statement(handle, KEPT_CALL)) {
    *handle_statement(handle, KEPT_CALL) = insert;
  } else {
    sqlite3_finalize(insert);
  }
  return code;
}

int call_submit(Call *call) {
  const StoreHandle *handle = call->handle;
  Connection *connection = handle_connection(handle);
  int64_t host_changes = connection_host_changes(connection);
  int code = handle_is_busy(handle) || txn_is_open(handle) ? call_run(call)
                                                           : call_run_through_insert(call);
  connection_discount_changes(connection, host_changes);
  return code;
}
