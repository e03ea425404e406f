#include "sql/signature.h"

#include "host/error.h"
#include "sql/convert.h"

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

void explain_call(Connection *connection, const Function *function, int argc,
                  sqlite3_value **argv) {
  const char *store = misplaced_store(connection, function, argc, argv);
  if (!store) {
    explain_usage(connection, function);
    return;
  }
  /* The first message is about another store, so it goes after the call that was meant. */
  char *cause = connection->error;
  if (!cause) return;
  connection->error = NULL;
  fail(connection, SQLITE_ERROR, "the call is %s(", function->name);
  for (const Role *role = function->roles; *role != ARG_STORE; role++)
    fail_further(connection, "%s, ", role_name(*role));
  const char *prefix_end = strchr(cause, ' ');
  fail_further(connection,
               "%Q): a store's name goes last, and NULL skips an optional argument. As written,%s",
               store, prefix_end ? prefix_end : cause);
  sqlite3_free(cause);
}

int assign_arguments(Connection *connection, const Function *function, Call *call, int argc,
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
