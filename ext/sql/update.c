#include "sql/update.h"

#include "host/access.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/statement_time.h"
#include "host/txn.h"
#include "sql/call.h"
#include "sql/caller.h"
#include "sql/columns.h"
#include "sql/convert.h"
#include "sql/message.h"
#include "sql/quantity.h"
#include "sql/session.h"
#include "sql/vtab.h"

static int update_fail_for_read_only(Connection *connection, const char *column) {
  return error_raise(connection, SQLITE_ERROR, "%s is read-only here; leave it out", column);
}

static bool update_conflict_is_replace(const StoreHandle *handle) {
  return sqlite3_vtab_on_conflict(connection_db(handle_connection(handle))) == SQLITE_REPLACE;
}

/* ---- INSERT ---- */

/* `key` and `value` are the roles of those columns. Columns that an op has no use for are ignored,
 * since a log from a file has '' in them. */
static const struct {
  const char *name;
  TtlOp op;
  Role key, value;
  bool sets_key; /* It takes a deadline and a tag. */
} update_table_ops[] = {
    {"set", TTL_SET, ARG_KEY, ARG_VALUE, true},
    {"add", TTL_ADD, ARG_KEY, ARG_VALUE, true},
    {"delete", TTL_DELETE, ARG_KEY, ARG_END, false},
    {"renew", TTL_RENEW, ARG_KEY, ARG_END, false},
    {"incr", TTL_INCR, ARG_KEY, ARG_DELTA, true},
    {"backup", TTL_BACKUP, ARG_END, ARG_END, false},
    {"restore", TTL_RESTORE, ARG_END, ARG_BACKUP_TIME, false},
    {"drop_backup", TTL_DROP_BACKUP, ARG_END, ARG_BACKUP_TIME, false},
    {"sweep", TTL_SWEEP, ARG_END, ARG_BUDGET, false},
    {"forget", TTL_FORGET, ARG_KEY, ARG_END, false},
    {"rewind", TTL_REWIND, ARG_END, ARG_TIME, false},
    {"config", TTL_CONFIGURE, ARG_NAME, ARG_VALUE, false},
    {"reset", TTL_RESET, ARG_END, ARG_END, false},
};

static int update_find_table_op(Connection *connection, sqlite3_value *sql, size_t *index) {
  TtlValue name;
  TRY(convert_read_value(connection, sql, &name));
  for (*index = 0; *index < sizeof update_table_ops / sizeof *update_table_ops; ++*index) {
    if (text_is(&name, update_table_ops[*index].name)) return SQLITE_OK;
  }
  convert_refuse(connection, "op",
                 "set, add, delete, renew, incr, backup, restore, drop_backup, sweep, forget, "
                 "rewind, config or reset",
                 &name);
  return SQLITE_ERROR;
}

static int update_insert_row(StoreHandle *handle, sqlite3_value **columns) {
  Connection *connection = handle_connection(handle);
  if (!sql_is_null(columns[FIELD_SINCE])) return update_fail_for_read_only(connection, "since");
  if (!sql_is_null(columns[FIELD_ROW]))
    return update_fail_for_read_only(connection, "ttlstore_row");
  size_t op = 0;
  bool has_op = !sql_is_null(columns[FIELD_OP]);
  if (has_op) TRY(update_find_table_op(connection, columns[FIELD_OP], &op));
  /* The ops that have no time destroy history, which a database's own schema must not do. */
  if (!ttl_op_has_time(update_table_ops[op].op))
    TRY(caller_refuse_trigger(handle, update_table_ops[op].name));

  Call call = {.op = has_op || update_conflict_is_replace(handle) ? update_table_ops[op].op
                                                                  : TTL_INSERT,
               .handle = handle};
  call.arguments[update_table_ops[op].value] = columns[FIELD_VALUE];
  if (!sql_is_null(columns[FIELD_NOW])) call.arguments[ARG_NOW] = columns[FIELD_NOW];
  call.arguments[update_table_ops[op].key] = columns[FIELD_KEY];
  if (update_table_ops[op].sets_key) {
    call.arguments[ARG_TAG] = columns[FIELD_TAG];
    call.arguments[ARG_TTL] = columns[FIELD_TTL];
    call.arguments[ARG_EXPIRES] = columns[FIELD_END];
  }
  /* OR IGNORE also lets changes() tell whether an add took the key. */
  if (call.op == TTL_ADD && sqlite3_vtab_on_conflict(connection_db(connection)) == SQLITE_IGNORE)
    call.op = TTL_INSERT;
  bool reads_clock = handle_has_wall_clock(handle); /* A config may change the clock. */
  int code = call_run(&call);
  if (code == SQLITE_CONSTRAINT_PRIMARYKEY) TRY(caller_refuse_false_returning(handle));
  TRY(code);
  if (reads_clock) statement_time_hold(handle);
  return SQLITE_OK;
}

/* ---- UPDATE and DELETE ---- */

/* Sets the name's header, the key, and the time at which the scan saw it. */
static int update_read_row_name(StoreHandle *handle, sqlite3_value *sql, RowName *name,
                                TtlValue *key, TtlWhen *when) {
  TtlValue blob;
  TRY(convert_read_value(handle_connection(handle), sql, &blob));
  if (blob.size < sizeof *name)
    return update_fail_for_read_only(handle_connection(handle), "ttlstore_row");
  memcpy(name, blob.bytes, sizeof *name);
  *key = (TtlValue){(TtlType)name->key_type, sizeof name->number, .integer = name->number};
  if (key->type >= TTL_TEXT)
    *key = (TtlValue){key->type, blob.size - sizeof *name, .bytes = blob.bytes + sizeof *name};
  when->is_named = name->has_now;
  when->time = name->has_now ? name->now : ttl_present(handle_store(handle), 0);
  return convert_check_write_time(handle, when);
}

static int update_delete_row(StoreHandle *handle, sqlite3_value *row) {
  TtlRequest request = {.op = TTL_DELETE};
  TtlResult result;
  RowName name;
  TRY(update_read_row_name(handle, row, &name, &request.key, &request.when));
  return message_check(handle, access_write(handle, &request, &result));
}

static bool update_matches_echo(const StoreHandle *handle, sqlite3_value *sql, bool has_time,
                                int64_t time) {
  TtlValue given, echoed = has_time ? convert_time_value(handle, time) : (TtlValue){0};
  return !convert_read_value(handle_connection(handle), sql, &given) && given.type == echoed.type &&
         given.integer == echoed.integer;
}

/* Finds the columns that the statement assigns, as a bit for each. */
static unsigned update_assigned_fields(const StoreHandle *handle, const RowName *old,
                                       sqlite3_value **columns) {
  unsigned assigned = 0;
  for (Field field = 0; field < STORE_COLUMNS; field++)
    assigned |= (sqlite3_value_nochange(columns[field]) ? 0U : 1U) << field;
  RowEcho echo = {0};
  sqlite3_value *op = columns[FIELD_OP];
  if (sqlite3_value_type(op) == SQLITE_BLOB && sqlite3_value_bytes(op) == sizeof echo &&
      sqlite3_value_blob(op)) {
    memcpy(&echo, sqlite3_value_blob(op), sizeof echo);
  }
  if (echo.marker != ECHO_MARKER) return assigned;
  unsigned kept = 1U << FIELD_NOW | 1U << FIELD_SINCE;
  if (update_matches_echo(handle, columns[FIELD_TTL], old->ttl, old->ttl)) kept |= 1U << FIELD_TTL;
  if (update_matches_echo(handle, columns[FIELD_END], old->ttl, old->expires))
    kept |= 1U << FIELD_END;
  return assigned & ~(kept & (unsigned)echo.fields_read) & ~(1U << FIELD_OP);
}

/* An ORM's save assigns every column. If it changes the ttl and only writes the old deadline back,
 * the ttl is what the user meant to set. */
static int update_read_new_deadline(StoreHandle *handle, const RowName *old, sqlite3_value **given,
                                    TtlRequest *request) {
  request->update.keeps_deadline = !given[FIELD_TTL] && !given[FIELD_END];
  TRY(convert_read_duration(handle, given[FIELD_TTL], "ttl", &request->ttl));
  if (sql_is_null(given[FIELD_END])) return SQLITE_OK;
  TRY(convert_read_deadline(handle, given[FIELD_END], &request->expires));
  bool changes_ttl = given[FIELD_TTL] && request->ttl != old->ttl;
  request->has_expires = !(changes_ttl && old->ttl && request->expires == old->expires);
  return SQLITE_OK;
}

static int update_change_row(StoreHandle *handle, sqlite3_value *row, sqlite3_value **columns) {
  Connection *connection = handle_connection(handle);
  TtlRequest request = {.op = TTL_UPDATE};
  RowName name = {0};
  TRY(update_read_row_name(handle, row, &name, &request.update.old_key, &request.when));
  unsigned assigned = update_assigned_fields(handle, &name, columns);
  if (assigned >> FIELD_SINCE & 1) return update_fail_for_read_only(connection, "since");
  if (assigned >> FIELD_OP & 1) return update_fail_for_read_only(connection, "op");
  sqlite3_value *given[STORE_COLUMNS];
  for (Field field = 0; field < STORE_COLUMNS; field++)
    given[field] = assigned >> field & 1 ? columns[field] : NULL;

  request.key = request.update.old_key;
  if (given[FIELD_KEY]) TRY(convert_read_value(connection, given[FIELD_KEY], &request.key));
  if (given[FIELD_NOW]) TRY(convert_read_write_time(handle, given[FIELD_NOW], &request.when));
  TRY(convert_read_value(connection, given[FIELD_VALUE], &request.value));
  TRY(update_read_new_deadline(handle, &name, given, &request));
  TRY(convert_read_value(connection, given[FIELD_TAG], &request.tag));
  request.update.keeps_tag = !given[FIELD_TAG];
  request.update.keeps_value = !given[FIELD_VALUE];
  request.update.replaces = update_conflict_is_replace(handle);
  /* SQLite names all of a statement's rows before it updates the first. */
  request.update.continues = session_of(connection)->is_updating;
  session_of(connection)->is_updating = true;
  TtlResult result;
  return message_check(handle, access_write(handle, &request, &result));
}

static int update_write_row(Vtab *table, int argc, sqlite3_value **argv) {
  StoreHandle *handle = table->handle;
  sqlite3_value **columns = argv + 2;
  TRY(txn_join_late(handle, table));
  if (argc > 1 && sql_is_null(argv[0])) {
    Call *call = sqlite3_value_pointer(columns[FIELD_ROW], CALL_POINTER);
    if (!call) return update_insert_row(handle, columns);
    call->handle = handle; /* The name may have come to mean another store. */
    call->arrived = true;
    return call_run(call);
  }
  TRY(access_enter(handle));
  return access_leave(handle, argc == 1 ? update_delete_row(handle, argv[0])
                                        : update_change_row(handle, argv[0], columns));
}

int update_row(sqlite3_vtab *base, int argc, sqlite3_value **argv, sqlite3_int64 *rowid) {
  Vtab *table = (Vtab *)base;
  /* SQLite would set last_insert_rowid() to this, even for a table with no rowid. */
  *rowid = sqlite3_last_insert_rowid(connection_db(table->connection));
  return vtab_report(base, update_write_row(table, argc, argv));
}
