#include "sql/functions.h"

#include "host/access.h"
#include "host/background.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/registry.h"
#include "sql/call.h"
#include "sql/convert.h"
#include "sql/message.h"
#include "sql/quantity.h"
#include "sql/session.h"
#include "sql/signature.h"
#include "sql/stats.h"
#include "sql/trust.h"
#include "ttlstore.h"

#define CONNECTION_POINTER "ttlstore connection " TTLSTORE_VERSION

/* ---- Functions that are not plain writes. Those named _inside run inside the engine. ---- */

static int functions_read_call_time(Call *call, Role role, TtlWhen *when) {
  const StoreHandle *handle = call->handle;
  when->system_ms =
      handle_has_wall_clock(handle) ? connection_time_ms(handle_connection(handle)) : 0;
  int code = convert_read_when(call->handle, call->arguments[role], call_role_name(role), when);
  call->bad_argument = code == SQLITE_ERROR;
  return code;
}

static int functions_give_live_value(StoreHandle *handle, Call *call, Role role) {
  TtlValue key;
  TtlResult result;
  TtlWhen when;
  TRY(convert_read_value(handle_connection(handle), call->arguments[ARG_KEY], &key));
  TRY(functions_read_call_time(call, role, &when));
  TRY(message_check(handle, ttl_get(handle_store(handle), &key, &when, role == ARG_NOW, &result)));
  convert_give_result(call->context, &result);
  return SQLITE_OK;
}

static int functions_get_inside(StoreHandle *handle, void *call) {
  return functions_give_live_value(handle, call, ARG_NOW);
}

static int functions_get_at_inside(StoreHandle *handle, void *call) {
  return functions_give_live_value(handle, call, ARG_TIMESTAMP);
}

static int functions_count_inside(StoreHandle *handle, void *state) {
  Call *call = state;
  TtlWhen when;
  int64_t count;
  TRY(functions_read_call_time(call, ARG_NOW, &when));
  TRY(message_check(handle, ttl_count(handle_store(handle), &when, &count)));
  sqlite3_result_int64(call->context, count);
  return SQLITE_OK;
}

static int functions_get(Call *call) {
  return access_read(call->handle, functions_get_inside, call, true);
}

static int functions_get_at(Call *call) {
  return access_read(call->handle, functions_get_at_inside, call, true);
}

static int functions_count(Call *call) {
  return access_read(call->handle, functions_count_inside, call, true);
}

static int functions_stats(Call *call) {
  return access_read(call->handle, stats_give, call->context, false);
}

static int functions_check(Call *call) {
  char *damage;
  TRY(stats_check(call->handle, &damage));
  sqlite3_result_text(call->context, damage ? damage : "ok", -1,
                      damage ? sqlite3_free : SQLITE_STATIC);
  return SQLITE_OK;
}

typedef struct {
  Call *call;
  bool granted;
} ClaimTrial;

static int functions_claim_inside(StoreHandle *handle, void *state) {
  ClaimTrial *trial = state;
  TtlRequest request;
  TRY(call_to_request(trial->call, &request, NULL));
  request.when.system_ms = connection_time_ms(handle_connection(handle));
  return message_check(handle, ttl_would_grant(handle_store(handle), &request, &trial->granted));
}

/* Most claims on a hot key are refused, and those need no write lock. */
static int functions_claim(Call *call) {
  ClaimTrial trial = {call, false};
  TRY(access_read(call->handle, functions_claim_inside, &trial, true));
  return trial.granted ? call_submit(call) : SQLITE_OK;
}

static int functions_reaper_inside(StoreHandle *handle, void *interval) {
  Connection *host = handle_connection(handle);
  if (sql_is_null(interval)) {
    background_stop(handle);
    return SQLITE_OK;
  }
  if (handle_is_on_dqlite(handle)) {
    return error_raise(host, SQLITE_ERROR,
                       "dqlite would not replicate the reaper's writes; INSERT with 'sweep' in the "
                       "op column instead");
  }
  const char *file = handle_is_in_temp(handle)
                         ? NULL
                         : sqlite3_db_filename(connection_db(host), handle_schema(handle));
  if (!handle_has_wall_clock(handle) || !file || !*file ||
      sqlite3_db_readonly(connection_db(host), handle_schema(handle))) {
    return error_raise(
        host, SQLITE_ERROR,
        "the reaper needs a store with clock=wall in a writable file, which '%q' is not; "
        "call ttl_sweep instead",
        handle_name(handle));
  }
  int64_t interval_ms;
  TRY(convert_read_duration(handle, interval, "interval", &interval_ms));
  return background_start(handle, interval_ms);
}

static int functions_reaper(Call *call) {
  return access_read(call->handle, functions_reaper_inside, call->arguments[ARG_INTERVAL], false);
}

static int functions_set_test_clock(Connection *connection, sqlite3_value *seconds) {
  TestClock clock = {.is_set = !sql_is_null(seconds)};
  sqlite3_stmt *date = NULL;
  int code = clock.is_set ? convert_read_wall_time(connection, &date, seconds,
                                                   call_role_name(ARG_SECONDS), &clock.ms)
                          : SQLITE_OK;
  sqlite3_finalize(date);
  TRY(code);
  connection_set_test_clock(connection, clock);
  background_follow_clock(connection);
  return SQLITE_OK;
}

/* ---- The table of functions ---- */

/* Only a program's own SQL may call a writer, never a view or trigger in a database. */
enum { READER = SQLITE_UTF8 | SQLITE_INNOCUOUS, WRITER = SQLITE_UTF8 | SQLITE_DIRECTONLY };

/* clang-format off */
static const SqlFunction functions_table[] = {
  {"ttl_get",         functions_get,    READER, 0,               2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_get_at",      functions_get_at, READER, 0,               2, {ARG_KEY, ARG_TIMESTAMP, ARG_STORE}},
  {"ttl_count",       functions_count,  READER, 0,               1, {ARG_NOW, ARG_STORE}},
  {"ttl_stats",       functions_stats,  READER, 0,               0, {ARG_STORE}},
  {"ttl_check",       functions_check,  READER, 0,               0, {ARG_STORE}},
  {"ttl_set",         call_submit,      WRITER, TTL_SET,         3, {ARG_KEY, ARG_VALUE, ARG_NOW, ARG_TTL, ARG_STORE}},
  {"ttl_add",         call_submit,      WRITER, TTL_ADD,         3, {ARG_KEY, ARG_VALUE, ARG_NOW, ARG_TTL, ARG_STORE}},
  {"ttl_delete",      call_submit,      WRITER, TTL_DELETE,      2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_renew",       call_submit,      WRITER, TTL_RENEW,       2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_incr",        call_submit,      WRITER, TTL_INCR,        4, {ARG_KEY, ARG_DELTA, ARG_NOW, ARG_TTL, ARG_STORE}},
  {"ttl_take",        call_submit,      WRITER, TTL_TAKE,        2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_claim",       functions_claim,  WRITER, TTL_CLAIM,       3, {ARG_KEY, ARG_NOW, ARG_LEASE, ARG_WINDOW, ARG_STORE}},
  {"ttl_fill",        call_submit,      WRITER, TTL_FILL,        4, {ARG_KEY, ARG_TOKEN, ARG_VALUE, ARG_NOW, ARG_TTL, ARG_STORE}},
  {"ttl_release",     call_submit,      WRITER, TTL_RELEASE,     3, {ARG_KEY, ARG_TOKEN, ARG_NOW, ARG_STORE}},
  {"ttl_backup",      call_submit,      WRITER, TTL_BACKUP,      1, {ARG_NOW, ARG_STORE}},
  {"ttl_restore",     call_submit,      WRITER, TTL_RESTORE,     2, {ARG_NOW, ARG_BACKUP_TIME, ARG_STORE}},
  {"ttl_drop_backup", call_submit,      WRITER, TTL_DROP_BACKUP, 1, {ARG_BACKUP_TIME, ARG_STORE}},
  {"ttl_sweep",       call_submit,      WRITER, TTL_SWEEP,       1, {ARG_NOW, ARG_BUDGET, ARG_STORE}},
  {"ttl_forget",      call_submit,      WRITER, TTL_FORGET,      1, {ARG_KEY, ARG_STORE}},
  {"ttl_rewind",      call_submit,      WRITER, TTL_REWIND,      1, {ARG_TIME, ARG_STORE}},
  {"ttl_repair",      call_submit,      WRITER, TTL_REPAIR,      0, {ARG_STORE}},
  {"ttl_config",      call_submit,      WRITER, TTL_CONFIGURE,   2, {ARG_NAME, ARG_VALUE, ARG_STORE}},
  {"ttl_reset",       call_submit,      WRITER, TTL_RESET,       1, {ARG_STORE}},
  {"ttl_reaper",      functions_reaper, WRITER, 0,               1, {ARG_INTERVAL, ARG_STORE}},
};
/* clang-format on */

/* ---- Calling ---- */

typedef struct {
  Connection *connection;
  const SqlFunction *function;
} FunctionBinding;

static int functions_run_on_store(Connection *connection, const SqlFunction *function, Call *call) {
  const char *name;
  call->bad_argument = true;
  TRY(convert_read_store_name(connection, call->arguments[ARG_STORE], &name));
  StoreHandle *handle;
  TRY(trust_find_store(connection, name, &handle));
  call->handle = handle;
  call->bad_argument = false;
  int code = function->run(call);
  registry_release(handle);
  return code;
}

/* A store may have been dropped, detached or rolled back since its name was last looked up, and the
 * name may now mean another. */
static int functions_run_on_current_store(Connection *connection, const SqlFunction *function,
                                          Call *call) {
  int code = functions_run_on_store(connection, function, call);
  if (!code || !registry_forget_stale_names(connection)) return code;
  return functions_run_on_store(connection, function, call);
}

static void functions_call(sqlite3_context *context, int argc, sqlite3_value **argv) {
  const FunctionBinding *binding = sqlite3_user_data(context);
  Connection *connection = binding->connection;
  const SqlFunction *function = binding->function;
  Call call = {.op = function->op, .context = context, .bad_argument = true};
  int code = signature_assign_arguments(connection, function, &call, argc, argv);
  if (!code) code = functions_run_on_current_store(connection, function, &call);
  if (!code) return;
  if (code == SQLITE_ERROR && call.bad_argument)
    signature_explain_call(connection, function, argc, argv);
  error_give_to_function(connection, context, code);
}

static void functions_test_clock(sqlite3_context *context, int argc, sqlite3_value **argv) {
  const FunctionBinding *binding = sqlite3_user_data(context);
  Connection *connection = binding->connection;
  int code =
      argc == 1
          ? functions_set_test_clock(connection, argv[0])
          : error_raise(connection, SQLITE_ERROR,
                        "wrong number of arguments; the call is ttl_test_clock(unix_seconds)");
  if (code) error_give_to_function(connection, context, code);
}

static int functions_set_cache_size(Connection *connection, sqlite3_value *size) {
  TtlValue value;
  int64_t bytes;
  TRY(convert_read_value(connection, size, &value));
  if (value.type == TTL_NULL) return SQLITE_OK;
  bool is_zero = quantity_scale(&value, 1, false, &bytes) && !bytes;
  if (!is_zero && !quantity_size(&value, true, &bytes))
    return convert_refuse(connection, "size", "bytes, or a size such as '256MB'", &value);
  ttl_cache_set_limit(connection_cache(connection), bytes);
  return SQLITE_OK;
}

static void functions_cache_size(sqlite3_context *context, int argc, sqlite3_value **argv) {
  const FunctionBinding *binding = sqlite3_user_data(context);
  Connection *connection = binding->connection;
  int code = argc <= 1
                 ? functions_set_cache_size(connection, argc ? argv[0] : NULL)
                 : error_raise(connection, SQLITE_ERROR,
                               "wrong number of arguments; the call is ttl_cache_size([size])");
  if (code) {
    error_give_to_function(connection, context, code);
  } else {
    sqlite3_result_int64(context, ttl_cache_limit(connection_cache(connection)));
  }
}

/* With an argument, which only functions_find_connection() can make, it shows the connection. */
static void functions_version(sqlite3_context *context, int argc, sqlite3_value **argv) {
  const FunctionBinding *binding = sqlite3_user_data(context);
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

static void functions_free_binding(void *pointer) {
  FunctionBinding *binding = pointer;
  registry_release_connection(binding->connection);
  sqlite3_free(binding);
}

static int functions_add(Connection *connection, const char *name, int argc, int flags,
                         const SqlFunction *function,
                         void (*call)(sqlite3_context *, int, sqlite3_value **)) {
  FunctionBinding *binding = sqlite3_malloc(sizeof *binding);
  if (!binding) return SQLITE_NOMEM;
  *binding = (FunctionBinding){registry_retain_connection(connection), function};
  return sqlite3_create_function_v2(connection_db(connection), name, argc, flags, binding, call,
                                    NULL, NULL, functions_free_binding);
}

int functions_register(Connection *connection) {
  for (size_t i = 0; i < sizeof functions_table / sizeof *functions_table; i++) {
    session_add_function(connection, functions_table[i].name);
    TRY(functions_add(connection, functions_table[i].name, -1, functions_table[i].flags,
                      &functions_table[i], functions_call));
  }
  TRY(functions_add(connection, "ttl_test_clock", -1, WRITER, NULL, functions_test_clock));
  TRY(functions_add(connection, "ttl_cache_size", -1, WRITER, NULL, functions_cache_size));
  /* This comes last, so that finding it shows that the others are there. */
  return functions_add(connection, "ttl_version", -1, READER, NULL, functions_version);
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
