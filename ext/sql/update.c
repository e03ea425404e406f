#include "sql/update.h"

#include "host/access.h"
#include "host/error.h"
#include "host/txn.h"
#include "sql/call.h"
#include "sql/caller.h"
#include "sql/columns.h"
#include "sql/convert.h"
#include "sql/quantity.h"

static int fail_for_read_only(Connection *connection, const char *column) {
  return fail(connection, SQLITE_ERROR, "%s is read-only here; leave it out", column);
}

static bool conflict_is_replace(const Link *link) {
  return sqlite3_vtab_on_conflict(link->connection->db) == SQLITE_REPLACE;
}

/* ---- INSERT ---- */

/* `key` and `value` are the roles of those columns. Columns that an op has no use for are ignored,
 * since a log from a file has '' in them. */
static const struct {
  const char *name;
  TtlOp op;
  Role key, value;
  bool has_deadline;
} table_ops[] = {
    {"set", TTL_SET, ARG_KEY, ARG_VALUE, true},
    {"add", TTL_ADD, ARG_KEY, ARG_VALUE, true},
    {"delete", TTL_DELETE, ARG_KEY, ARG_END, false},
    {"renew", TTL_RENEW, ARG_KEY, ARG_END, false},
    {"incr", TTL_INCR, ARG_KEY, ARG_DELTA, true},
    {"backup", TTL_BACKUP, ARG_END, ARG_END, false},
    {"restore", TTL_RESTORE, ARG_END, ARG_BACKUP_TIME, false},
    {"drop_backup", TTL_DROP_BACKUP, ARG_END, ARG_BACKUP_TIME, false},
    {"sweep", TTL_SWEEP, ARG_END, ARG_BUDGET, false},
    {"config", TTL_CONFIGURE, ARG_NAME, ARG_VALUE, false},
    {"reset", TTL_RESET, ARG_END, ARG_END, false},
};

static int find_table_op(Connection *connection, sqlite3_value *sql, size_t *index) {
  TtlValue name;
  TRY(read_value(connection, sql, &name));
  for (*index = 0; *index < sizeof table_ops / sizeof *table_ops; ++*index) {
    if (text_is(&name, table_ops[*index].name)) return SQLITE_OK;
  }
  fail_for_value(
      connection, "op",
      "set, add, delete, renew, incr, backup, restore, drop_backup, sweep, config or reset", &name);
  return SQLITE_ERROR;
}

static int insert_row(Link *link, sqlite3_value **columns) {
  Connection *connection = link->connection;
  if (!is_null(columns[FIELD_SINCE])) return fail_for_read_only(connection, "since");
  if (!is_null(columns[FIELD_ROW])) return fail_for_read_only(connection, "ttlstore_row");
  size_t op = 0;
  bool has_op = !is_null(columns[FIELD_OP]);
  if (has_op) TRY(find_table_op(connection, columns[FIELD_OP], &op));
  /* The ops that have no time destroy history, which a database's own schema must not do. */
  if (!ttl_op_has_time(table_ops[op].op)) TRY(refuse_trigger(link, table_ops[op].name));

  Call call = {.op = has_op || conflict_is_replace(link) ? table_ops[op].op : TTL_INSERT,
               .link = link};
  call.arguments[table_ops[op].value] = columns[FIELD_VALUE];
  if (!is_null(columns[FIELD_NOW])) call.arguments[ARG_NOW] = columns[FIELD_NOW];
  call.arguments[table_ops[op].key] = columns[FIELD_KEY];
  if (table_ops[op].has_deadline) {
    call.arguments[ARG_TTL] = columns[FIELD_TTL];
    call.arguments[ARG_EXPIRES] = columns[FIELD_END];
  }
  /* OR IGNORE also lets changes() tell whether an add took the key. */
  if (call.op == TTL_ADD && sqlite3_vtab_on_conflict(connection->db) == SQLITE_IGNORE)
    call.op = TTL_INSERT;
  bool takes_sample = link_has_wall_clock(link); /* A config may change the clock. */
  int code = call_run(&call);
  if (code == SQLITE_CONSTRAINT_PRIMARYKEY) TRY(refuse_false_returning(link));
  TRY(code);
  if (takes_sample) sample_hold(&link->sample, connection);
  return SQLITE_OK;
}

/* ---- UPDATE and DELETE ---- */

/* Sets the name's header, the key, and the time at which the scan saw it. */
static int read_row_name(Link *link, sqlite3_value *sql, RowName *name, TtlValue *key,
                         int64_t *now) {
  TtlValue blob;
  TRY(read_value(link->connection, sql, &blob));
  if (blob.size < sizeof *name) return fail_for_read_only(link->connection, "ttlstore_row");
  memcpy(name, blob.bytes, sizeof *name);
  *key = (TtlValue){(TtlType)name->key_type, sizeof name->number, .integer = name->number};
  if (key->type >= TTL_TEXT)
    *key = (TtlValue){key->type, blob.size - sizeof *name, .bytes = blob.bytes + sizeof *name};
  *now = name->has_now ? name->now : ttl_present(link->store, 0);
  if (!name->has_now || !link_has_wall_clock(link)) return SQLITE_OK;
  TtlValue named = time_value(link, name->now);
  return fail_for_wall_write(link->connection, &named);
}

static int delete_row(Link *link, sqlite3_value *row) {
  TtlRequest request = {.op = TTL_DELETE};
  TtlResult result;
  RowName name;
  TRY(read_row_name(link, row, &name, &request.key, &request.now));
  return access_write(link, &request, &result);
}

static bool matches_echo(const Link *link, sqlite3_value *sql, bool has_time, int64_t time) {
  TtlValue given, echoed = has_time ? time_value(link, time) : (TtlValue){0};
  return !read_value(link->connection, sql, &given) && given.type == echoed.type &&
         given.integer == echoed.integer;
}

/* Finds the columns that the statement assigns, as a bit for each. */
static unsigned assigned_fields(const Link *link, const RowName *old, sqlite3_value **columns) {
  unsigned assigned = 0;
  for (Field field = 0; field < FIELD_ROW; field++)
    assigned |= (sqlite3_value_nochange(columns[field]) ? 0U : 1U) << field;
  RowEcho echo = {0};
  sqlite3_value *op = columns[FIELD_OP];
  if (sqlite3_value_type(op) == SQLITE_BLOB && sqlite3_value_bytes(op) == sizeof echo &&
      sqlite3_value_blob(op)) {
    memcpy(&echo, sqlite3_value_blob(op), sizeof echo);
  }
  if (echo.marker != ECHO_MARKER) return assigned;
  unsigned kept = 1U << FIELD_NOW | 1U << FIELD_SINCE;
  if (matches_echo(link, columns[FIELD_TTL], old->ttl, old->ttl)) kept |= 1U << FIELD_TTL;
  if (matches_echo(link, columns[FIELD_END], old->ttl, old->expires)) kept |= 1U << FIELD_END;
  return assigned & ~(kept & (unsigned)echo.fields_read) & ~(1U << FIELD_OP);
}

/* An ORM's save assigns every column. If it changes the ttl and only writes the old deadline back,
 * the ttl is what the user meant to set. */
static int read_new_deadline(Link *link, const RowName *old, sqlite3_value **given,
                             TtlRequest *request) {
  request->update.keeps_deadline = !given[FIELD_TTL] && !given[FIELD_END];
  TRY(read_duration(link, given[FIELD_TTL], "ttl", &request->ttl));
  if (is_null(given[FIELD_END])) return SQLITE_OK;
  TRY(read_deadline(link, given[FIELD_END], &request->expires));
  bool changes_ttl = given[FIELD_TTL] && request->ttl != old->ttl;
  request->has_expires = !(changes_ttl && old->ttl && request->expires == old->expires);
  return SQLITE_OK;
}

static int change_row(Link *link, sqlite3_value *row, sqlite3_value **columns) {
  Connection *connection = link->connection;
  TtlRequest request = {.op = TTL_UPDATE};
  RowName name = {0};
  TRY(read_row_name(link, row, &name, &request.update.old_key, &request.now));
  unsigned assigned = assigned_fields(link, &name, columns);
  if (assigned >> FIELD_SINCE & 1) return fail_for_read_only(connection, "since");
  if (assigned >> FIELD_OP & 1) return fail_for_read_only(connection, "op");
  sqlite3_value *given[FIELD_ROW];
  for (Field field = 0; field < FIELD_ROW; field++)
    given[field] = assigned >> field & 1 ? columns[field] : NULL;

  request.key = request.update.old_key;
  if (given[FIELD_KEY]) TRY(read_value(connection, given[FIELD_KEY], &request.key));
  if (given[FIELD_NOW]) TRY(read_write_time(link, given[FIELD_NOW], &request.now));
  TRY(read_value(connection, given[FIELD_VALUE], &request.value));
  TRY(read_new_deadline(link, &name, given, &request));
  request.update.keeps_value = !given[FIELD_VALUE];
  request.update.replaces = conflict_is_replace(link);
  /* SQLite names all of a statement's rows before it updates the first. */
  request.update.continues = connection->is_updating;
  connection->is_updating = true;
  TtlResult result;
  return access_write(link, &request, &result);
}

static int write_row(Table *table, int argc, sqlite3_value **argv) {
  Link *link = table->link;
  sqlite3_value **columns = argv + 2;
  /* A table created in this transaction gets no xBegin. */
  if (!link->busy) TRY(enrol_table(link, table, false));
  if (argc > 1 && is_null(argv[0])) {
    Call *call = sqlite3_value_pointer(columns[FIELD_ROW], CALL_POINTER);
    if (!call) return insert_row(link, columns);
    call->link = link; /* The name may have come to mean another store. */
    call->arrived = true;
    return call_run(call);
  }
  TRY(access_enter(link));
  return access_leave(link,
                      argc == 1 ? delete_row(link, argv[0]) : change_row(link, argv[0], columns));
}

int update_row(sqlite3_vtab *base, int argc, sqlite3_value **argv, sqlite3_int64 *rowid) {
  Table *table = (Table *)base;
  /* SQLite would set last_insert_rowid() to this, even for a table with no rowid. */
  *rowid = sqlite3_last_insert_rowid(table->connection->db);
  return table_report(base, write_row(table, argc, argv));
}
