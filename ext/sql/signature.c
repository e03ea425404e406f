#include "sql/signature.h"

#include "host/error.h"
#include "host/registry.h"
#include "sql/call.h"
#include "sql/convert.h"
#include "sql/trust.h"

static int signature_role_count(const SqlFunction *function) {
  int count = 0;
  while (function->roles[count]) count++;
  return count;
}

static void signature_explain_usage(Connection *connection, const SqlFunction *function) {
  int count = signature_role_count(function);
  error_append(connection, "; the call is %s(", function->name);
  for (int i = 0; i < count; i++) {
    error_append(connection, "%s%s%s", i < function->required ? "" : "[", i ? ", " : "",
                 call_role_name(function->roles[i]));
  }
  error_append(connection, "%.*s)", count - function->required, "]]");
}

/* The first argument, short of the store's own place, that names a store. */
static const char *signature_misplaced_store(Connection *connection, const SqlFunction *function,
                                             int argc, sqlite3_value **argv) {
  char *error = error_take(connection);
  const char *found = NULL;
  for (int i = 0; !found && i < argc && i < signature_role_count(function) - 1; i++) {
    StoreHandle *handle = NULL;
    const char *text = sqlite3_value_type(argv[i]) == SQLITE_TEXT
                           ? (const char *)sqlite3_value_text(argv[i])
                           : NULL;
    if (text && !trust_find_store(connection, text, &handle)) found = text;
    registry_release(handle);
  }
  error_put(connection, error);
  return found;
}

void signature_explain_call(Connection *connection, const SqlFunction *function, int argc,
                            sqlite3_value **argv) {
  const char *store = signature_misplaced_store(connection, function, argc, argv);
  if (!store) {
    signature_explain_usage(connection, function);
    return;
  }
  /* The first message is about another store, so it goes after the call that was meant. */
  char *cause = error_take(connection);
  if (!cause) return;
  error_raise(connection, SQLITE_ERROR, "the call is %s(", function->name);
  for (const Role *role = function->roles; *role != ARG_STORE; role++)
    error_append(connection, "%s, ", call_role_name(*role));
  const char *prefix_end = strchr(cause, ' ');
  error_append(connection,
               "%Q): a store's name goes last, and NULL skips an optional argument. As written,%s",
               store, prefix_end ? prefix_end : cause);
  sqlite3_free(cause);
}

int signature_assign_arguments(Connection *connection, const SqlFunction *function, Call *call,
                               int argc, sqlite3_value **argv) {
  /* The wall clock needs no `now`, and a store with a manual one says so itself. */
  int fewest = function->required -
               (function->required && function->roles[function->required - 1] == ARG_NOW);
  if (argc < fewest || argc > MOST_ARGUMENTS || (argc && !function->roles[argc - 1])) {
    return error_raise(connection, SQLITE_ERROR, "wrong number of arguments to %s", function->name);
  }
  for (int i = 0; i < argc; i++) call->arguments[function->roles[i]] = argv[i];
  if (function->op == TTL_RESET && sql_is_null(call->arguments[ARG_STORE])) {
    return error_raise(connection, SQLITE_ERROR,
                       "ttl_reset needs the store's name, such as '" BUILT_IN_NAME "'");
  }
  return SQLITE_OK;
}
