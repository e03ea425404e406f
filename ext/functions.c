#include "functions.h"

#include "access.h"
#include "call.h"
#include "convert.h"
#include "reaper.h"
#include "stats.h"
#include "status.h"
#include "ttlstore.h"

#define CONNECTION_POINTER "ttlstore connection " TTLSTORE_VERSION
#define MOST_ARGUMENTS 6

/* ---- What each does, once its store is found ---- */

static int read_call_time(Call *call, Role when, int64_t *time) {
  int code = read_time(call->link, call->arguments[when], role_name(when), NULL, time);
  call->bad_argument = code == SQLITE_ERROR;
  return code;
}

static int give_live_value(Link *link, Call *call, Role when) {
  TtlValue key;
  TtlResult result;
  int64_t time;
  TRY(read_value(link->connection, call->arguments[ARG_KEY], &key));
  TRY(read_call_time(call, when, &time));
  TRY(status_code(link, ttl_get(link->store, &key, time, when == ARG_NOW, &result)));
  give_result(call->context, &result);
  return SQLITE_OK;
}

static int reading_get(Link *link, void *call) {
  return give_live_value(link, call, ARG_NOW);
}

static int reading_get_at(Link *link, void *call) {
  return give_live_value(link, call, ARG_TIMESTAMP);
}

static int reading_count(Link *link, void *state) {
  Call *call = state;
  int64_t time, count;
  TRY(read_call_time(call, ARG_NOW, &time));
  TRY(status_code(link, ttl_count(link->store, time, &count)));
  sqlite3_result_int64(call->context, count);
  return SQLITE_OK;
}

static int run_get(Call *call) {
  return access_read(call->link, reading_get, call, true);
}

static int run_get_at(Call *call) {
  return access_read(call->link, reading_get_at, call, true);
}

static int run_count(Call *call) {
  return access_read(call->link, reading_count, call, true);
}

static int run_stats(Call *call) {
  return access_read(call->link, stats_give, call->context, false);
}

static int run_check(Call *call) {
  char *damage;
  TRY(stats_check(call->link, &damage));
  sqlite3_result_text(call->context, damage ? damage : "ok", -1,
                      damage ? sqlite3_free : SQLITE_STATIC);
  return SQLITE_OK;
}

typedef struct {
  Call *call;
  bool granted;
} ClaimTrial;

static int reading_claim(Link *link, void *state) {
  ClaimTrial *trial = state;
  TtlRequest request;
  TRY(call_to_request(trial->call, &request, NULL));
  if (link_has_wall_clock(link)) request.now = connection_time_ms(link->connection);
  return status_code(link, ttl_would_grant(link->store, &request, &trial->granted));
}

/* Most claims on a hot key are refused, and those need no write lock. */
static int run_claim(Call *call) {
  ClaimTrial trial = {call, false};
  TRY(access_read(call->link, reading_claim, &trial, true));
  return trial.granted ? call_submit(call) : SQLITE_OK;
}

static int run_reaper(Call *call) {
  return access_read(call->link, reaper_configure, call->arguments[ARG_INTERVAL], false);
}

static int set_test_clock(Connection *connection, sqlite3_value *seconds) {
  TestClock clock = {.is_set = !is_null(seconds)};
  sqlite3_stmt *date = NULL;
  int code = clock.is_set
                 ? read_wall_time(connection, &date, seconds, role_name(ARG_SECONDS), &clock.ms)
                 : SQLITE_OK;
  sqlite3_finalize(date);
  TRY(code);
  connection->test_clock = clock;
  for (Link *link = connection->links; link; link = link->next)
    reaper_set_clock(link->reaper, clock);
  return SQLITE_OK;
}

/* ---- The table of functions ---- */

/* Only a program's own SQL may call a writer, never a view or trigger in a database. */
enum { READER = SQLITE_UTF8 | SQLITE_INNOCUOUS, WRITER = SQLITE_UTF8 | SQLITE_DIRECTONLY };

typedef struct {
  const char *name;
  int (*run)(Call *call);
  int flags;
  TtlOp op;
  int required;
  Role roles[MOST_ARGUMENTS + 1];
} Function;

/* clang-format off */
static const Function functions[] = {
  {"ttl_get",         run_get,     READER, 0,               2, {ARG_KEY, ARG_NOW, ARG_STORE}},
  {"ttl_get_at",      run_get_at,  READER, 0,               2, {ARG_KEY, ARG_TIMESTAMP, ARG_STORE}},
  {"ttl_count",       run_count,   READER, 0,               1, {ARG_NOW, ARG_STORE}},
  {"ttl_stats",       run_stats,   READER, 0,               0, {ARG_STORE}},
  {"ttl_check",       run_check,   READER, 0,               0, {ARG_STORE}},
  {"ttl_set",         call_submit, WRITER, TTL_SET,         3, {ARG_KEY, ARG_VALUE, ARG_NOW, ARG_TTL, ARG_STORE}},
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

static int role_count(const Function *function) {
  int count = 0;
  while (function->roles[count]) count++;
  return count;
}

static void explain_usage(Connection *connection, const Function *function) {
  int count = role_count(function);
  fail_further(connection, "; the call is %s(", function->name);
  for (int i = 0; i < count; i++) {
    fail_further(connection, "%s%s%s", i < function->required ? "" : "[", i ? ", " : "",
                 role_name(function->roles[i]));
  }
  fail_further(connection, "%.*s)", count - function->required, "]]");
}

/* The first argument, short of the store's own place, that names a store. */
static const char *misplaced_store(Connection *connection, const Function *function, int argc,
                                   sqlite3_value **argv) {
  char *error = connection->error;
  const char *found = NULL;
  connection->error = NULL;
  for (int i = 0; !found && i < argc && i < role_count(function) - 1; i++) {
    Link *link = NULL;
    const char *text = sqlite3_value_type(argv[i]) == SQLITE_TEXT
                           ? (const char *)sqlite3_value_text(argv[i])
                           : NULL;
    if (text && !link_find(connection, text, &link)) found = text;
    link_release(link);
  }
  sqlite3_free(connection->error);
  connection->error = error;
  return found;
}

static void explain_call(Connection *connection, const Function *function, int argc,
                         sqlite3_value **argv) {
  const char *store = misplaced_store(connection, function, argc, argv);
  if (!store) {
    explain_usage(connection, function);
    return;
  }
  fail_further(connection, "; a store's name goes last, and NULL skips an optional argument: %s(",
               function->name);
  for (const Role *role = function->roles; *role != ARG_STORE; role++)
    fail_further(connection, "%s, ", role_name(*role));
  fail_further(connection, "%Q)", store);
}

static int assign_arguments(Connection *connection, const Function *function, Call *call, int argc,
                            sqlite3_value **argv) {
  /* The wall clock needs no `now`, and a store with a manual one says so itself. */
  int fewest = function->required -
               (function->required && function->roles[function->required - 1] == ARG_NOW);
  if (argc < fewest || argc > MOST_ARGUMENTS || (argc && !function->roles[argc - 1])) {
    return fail(connection, SQLITE_ERROR, "wrong number of arguments to %s", function->name);
  }
  for (int i = 0; i < argc; i++) call->arguments[function->roles[i]] = argv[i];
  if (function->op == TTL_RESET && is_null(call->arguments[ARG_STORE])) {
    return fail(connection, SQLITE_ERROR,
                "ttl_reset needs the store's name, such as '" BUILT_IN_NAME "'");
  }
  return SQLITE_OK;
}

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
  (void)argc;
  report_to_function(binding->connection, context, set_test_clock(binding->connection, argv[0]));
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
  TRY(register_function(connection, "ttl_test_clock", 1, WRITER, NULL, call_test_clock));
  /* Last, so that finding it shows that the others are there. */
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
