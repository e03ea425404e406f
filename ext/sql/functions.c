#include "sql/functions.h"

#include "host/error.h"
#include "sql/actions.h"
#include "sql/convert.h"
#include "sql/signature.h"
#include "ttlstore.h"

#define CONNECTION_POINTER "ttlstore connection " TTLSTORE_VERSION

/* ---- The table of functions ---- */

/* Only a program's own SQL may call a writer, never a view or trigger in a database. */
enum { READER = SQLITE_UTF8 | SQLITE_INNOCUOUS, WRITER = SQLITE_UTF8 | SQLITE_DIRECTONLY };

/* clang-format off */
static const Function functions[] = {
  {"ttl_get",         run_get,     READER, 0,               2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_get_at",      run_get_at,  READER, 0,               2, {ARG_KEY, ARG_TIMESTAMP, ARG_STORE}},
  {"ttl_count",       run_count,   READER, 0,               1, {ARG_NOW, ARG_STORE}},
  {"ttl_stats",       run_stats,   READER, 0,               0, {ARG_STORE}},
  {"ttl_check",       run_check,   READER, 0,               0, {ARG_STORE}},
  {"ttl_set",         call_submit, WRITER, TTL_SET,         3, {ARG_KEY, ARG_VALUE, ARG_NOW, ARG_TTL, ARG_STORE}},
  {"ttl_add",         call_submit, WRITER, TTL_ADD,         3, {ARG_KEY, ARG_VALUE, ARG_NOW, ARG_TTL, ARG_STORE}},
  {"ttl_delete",      call_submit, WRITER, TTL_DELETE,      2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_renew",       call_submit, WRITER, TTL_RENEW,       2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_incr",        call_submit, WRITER, TTL_INCR,        4, {ARG_KEY, ARG_DELTA, ARG_NOW, ARG_TTL, ARG_STORE}},
  {"ttl_take",        call_submit, WRITER, TTL_TAKE,        2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_claim",       run_claim,   WRITER, TTL_CLAIM,       3, {ARG_KEY, ARG_NOW, ARG_LEASE, ARG_WINDOW, ARG_STORE}},
  {"ttl_fill",        call_submit, WRITER, TTL_FILL,        4, {ARG_KEY, ARG_TOKEN, ARG_VALUE, ARG_NOW, ARG_TTL, ARG_STORE}},
  {"ttl_release",     call_submit, WRITER, TTL_RELEASE,     3, {ARG_KEY, ARG_TOKEN, ARG_NOW, ARG_STORE}},
  {"ttl_backup",      call_submit, WRITER, TTL_BACKUP,      1, {ARG_NOW, ARG_STORE}},
  {"ttl_restore",     call_submit, WRITER, TTL_RESTORE,     2, {ARG_NOW, ARG_BACKUP_TIME, ARG_STORE}},
  {"ttl_drop_backup", call_submit, WRITER, TTL_DROP_BACKUP, 1, {ARG_BACKUP_TIME, ARG_STORE}},
  {"ttl_sweep",       call_submit, WRITER, TTL_SWEEP,       1, {ARG_NOW, ARG_BUDGET, ARG_STORE}},
  {"ttl_config",      call_submit, WRITER, TTL_CONFIGURE,   2, {ARG_NAME, ARG_VALUE, ARG_STORE}},
  {"ttl_reset",       call_submit, WRITER, TTL_RESET,       1, {ARG_STORE}},
  {"ttl_reaper",      run_reaper,  WRITER, 0,               1, {ARG_INTERVAL, ARG_STORE}},
};
/* clang-format on */

/* ---- Calling ---- */

typedef struct {
  Connection *connection;
  const Function *function;
} Binding;

static int run_on_store(Connection *connection, const Function *function, Call *call) {
  const char *name;
  call->bad_argument = true;
  TRY(read_store_name(connection, call->arguments[ARG_STORE], &name));
  Link *link;
  TRY(link_find(connection, name, &link));
  call->link = link;
  call->bad_argument = false;
  int code = function->run(call);
  link_release(link);
  return code;
}

/* A store may have been dropped, detached or rolled back since its name was last looked up, and the
 * name may now mean another. */
static int run_on_current_store(Connection *connection, const Function *function, Call *call) {
  connection->store_missed = false;
  int code = run_on_store(connection, function, call);
  if (!connection->store_missed) return code;
  connection->naming++;
  return run_on_store(connection, function, call);
}

static void call_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  const Binding *binding = sqlite3_user_data(context);
  Connection *connection = binding->connection;
  const Function *function = binding->function;
  Call call = {.op = function->op, .context = context, .bad_argument = true};
  int code = assign_arguments(connection, function, &call, argc, argv);
  if (!code) code = run_on_current_store(connection, function, &call);
  if (!code) return;
  if (code == SQLITE_ERROR && call.bad_argument) explain_call(connection, function, argc, argv);
  report_to_function(connection, context, code);
}

static void call_test_clock(sqlite3_context *context, int argc, sqlite3_value **argv) {
  const Binding *binding = sqlite3_user_data(context);
  Connection *connection = binding->connection;
  int code = argc == 1
                 ? set_test_clock(connection, argv[0])
                 : fail(connection, SQLITE_ERROR,
                        "wrong number of arguments; the call is ttl_test_clock(unix_seconds)");
  if (code) report_to_function(connection, context, code);
}

/* With an argument, which only functions_find_connection() can make, it shows the connection. */
static void call_version(sqlite3_context *context, int argc, sqlite3_value **argv) {
  const Binding *binding = sqlite3_user_data(context);
  Connection **place = argc ? sqlite3_value_pointer(argv[0], CONNECTION_POINTER) : NULL;
  if (place) *place = binding->connection;
  if (argc && !place) {
    sqlite3_result_error(context, "ttlstore: wrong number of arguments; the call is ttl_version()",
                         -1);
  } else {
    sqlite3_result_text(context, TTLSTORE_VERSION, -1, SQLITE_STATIC);
  }
}

/* ---- Registering ---- */

static void binding_free(void *pointer) {
  Binding *binding = pointer;
  connection_release(binding->connection);
  sqlite3_free(binding);
}

static int register_function(Connection *connection, const char *name, int argc, int flags,
                             const Function *function,
                             void (*call)(sqlite3_context *, int, sqlite3_value **)) {
  Binding *binding = sqlite3_malloc(sizeof *binding);
  if (!binding) return SQLITE_NOMEM;
  *binding = (Binding){connection_retain(connection), function};
  return sqlite3_create_function_v2(connection->db, name, argc, flags, binding, call, NULL, NULL,
                                    binding_free);
}

int functions_register(Connection *connection) {
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    TRY(register_function(connection, functions[i].name, -1, functions[i].flags, &functions[i],
                          call_function));
  }
  TRY(register_function(connection, "ttl_test_clock", -1, WRITER, NULL, call_test_clock));
  /* This comes last, so that finding it shows that the others are there. */
  return register_function(connection, "ttl_version", -1, READER, NULL, call_version);
}

int functions_find_connection(sqlite3 *db, Connection **connection) {
  sqlite3_stmt *ask = NULL;
  int code = sqlite3_prepare_v2(db, "SELECT ttl_version(?)", -1, &ask, NULL);
  if (!code) {
    sqlite3_bind_pointer(ask, 1, connection, CONNECTION_POINTER, NULL);
    sqlite3_step(ask);
    code = sqlite3_finalize(ask);
  }
  /* Another release, or a load that failed half way, has nothing to show. */
  return code == SQLITE_ERROR ? SQLITE_OK : code;
}
