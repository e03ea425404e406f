#include "sql/session.h"

#include "host/connection.h"
#include "host/handle.h"
#include "host/registry.h"

_Static_assert(sizeof(SessionStore) <= sizeof(int64_t), "handle_sql_state() gives eight bytes");

Session *session_of(Connection *connection) {
  return connection_sql_state(connection);
}

SessionStore *session_of_store(StoreHandle *handle) {
  return handle_sql_state(handle);
}

static void session_add_name(Connection *connection, SessionName name) {
  Session *session = session_of(connection);
  TTL_ASSERT(session->name_count < SESSION_MOST_NAMES);
  session->names[session->name_count++] = name;
}

void session_add_function(Connection *connection, const char *name) {
  session_add_name(connection, (SessionName){name, NULL});
}

int session_add_module(Connection *connection, const char *name, const sqlite3_module *module) {
  session_add_name(connection, (SessionName){name, module});
  return registry_add_module(connection, name, module);
}

int session_reload_modules(Connection *connection, bool and_stores) {
  const Session *session = session_of(connection);
  for (const SessionName *name = session->names; name < session->names + session->name_count;
       name++) {
    /* Only the stores' module can create tables. */
    if (name->module && (and_stores || !name->module->xCreate))
      TRY(registry_add_module(connection, name->name, name->module));
  }
  return SQLITE_OK;
}
