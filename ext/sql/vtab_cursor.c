#include "sql/vtab_cursor.h"

#include "host/access.h"
#include "host/error.h"
#include "sql/columns.h"
#include "sql/convert.h"
#include "sql/declaration.h"
#include "sql/message.h"
#include "sql/plan.h"
#include "sql/query.h"

static Table *table_of(const Cursor *cursor) {
  return (Table *)cursor->base.pVtab;
}

int cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
  Table *table = (Table *)base;
  Cursor *cursor = table->spare ? table->spare : sqlite3_malloc(sizeof *cursor);
  if (!cursor) return SQLITE_NOMEM;
  if (!table->spare) *cursor = (Cursor){.link = table->link};
  cursor->has_sample = false; /* xFilter sets the rest. */
  cursor->unread_comparands = table->connection->unread_comparands;
  table->connection->collation_failure = SQLITE_OK;
  table->spare = NULL;
  *result = &cursor->base;
  return SQLITE_OK;
}

void cursor_free(Cursor *cursor) {
  if (cursor) ttl_scan_close(cursor->scan);
  sqlite3_free(cursor);
}

static void leave_history(Cursor *cursor) {
  ttl_scan_close(cursor->scan);
  table_let_go(cursor->link);
  cursor->scan = NULL;
  cursor->link = NULL;
}

int cursor_close(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  Table *table = table_of(cursor);
  parts_clear(&cursor->parts);
  if (!table->link) leave_history(cursor);
  if (table->link && !table->spare) {
    ttl_scan_stop(cursor->scan);
    table->spare = cursor;
  } else {
    cursor_free(cursor);
  }
  return SQLITE_OK;
}

/* ---- Moving ---- */

static bool fails_ttl_test(const Cursor *cursor) {
  const TtlVersion *row = cursor->ttl.applies ? ttl_scan_row(cursor->scan) : NULL;
  return row && (!row->ttl || row->ttl < cursor->ttl.min || row->ttl > cursor->ttl.max);
}

static int note_row(Cursor *cursor, TtlStatus status) {
  while (!status && fails_ttl_test(cursor)) status = ttl_scan_next(cursor->scan);
  cursor->row = ttl_scan_row(cursor->scan);
  cursor->fields_read = 0;
  return status_code(cursor->link, status);
}

static int start_scan(Cursor *cursor, const TtlQuery *query) {
  if (!cursor->scan) cursor->scan = ttl_scan_open(cursor->link->store);
  if (!cursor->scan) return fail_for_memory(cursor->link->connection);
  return note_row(cursor, ttl_scan_start(cursor->scan, query));
}

static int find_row_in_parts(Cursor *cursor) {
  while (!cursor->row && cursor->parts.next < cursor->parts.count) {
    Part part;
    TRY(parts_next(&cursor->parts, cursor->link->connection, &part));
    TRY(start_scan(cursor, &part.query));
  }
  return SQLITE_OK;
}

static int start_inside(Cursor *cursor, const char *terms, sqlite3_value **argv) {
  Query query;
  TRY(declaration_check(table_of(cursor), cursor->link, cursor->flags));
  TRY(query_read(cursor, terms, argv, &query));
  if (query.matches_nothing) return SQLITE_OK;
  if (cursor->parts.in_use) {
    cursor->parts.whole = query.query;
    return find_row_in_parts(cursor);
  }
  if (!(cursor->flags & PLAN_COUNT)) return start_scan(cursor, &query.query);
  cursor->counting = true;
  return status_code(cursor->link, ttl_count(cursor->link->store, cursor->time, &cursor->count));
}

static int enter_history(Cursor *cursor, const char *terms, sqlite3_value **argv) {
  /* The new lock is taken before the old one is given up, so that a join keeps one snapshot. */
  Link *link;
  TRY(table_take_store(table_of(cursor)->connection, cursor->flags, terms, argv, &link));
  leave_history(cursor);
  cursor->link = link;
  return SQLITE_OK;
}

static int filter_rows(Cursor *cursor, const char *terms, sqlite3_value **argv) {
  link_collect(table_of(cursor)->connection);
  if (!table_of(cursor)->link) TRY(enter_history(cursor, terms, argv));
  TRY(access_enter(cursor->link));
  return access_leave(cursor->link, start_inside(cursor, terms, argv));
}

int cursor_filter(sqlite3_vtab_cursor *base, int flags, const char *terms, int argc,
                  sqlite3_value **argv) {
  Cursor *cursor = (Cursor *)base;
  (void)argc;
  parts_clear(&cursor->parts);
  cursor->flags = flags;
  cursor->row = NULL;
  cursor->counting = false;
  cursor->position = cursor->count = 0;
  return table_report(base->pVtab, filter_rows(cursor, terms, argv));
}

static int check_collations(Connection *connection) {
  int code = connection->collation_failure;
  return code ? fail(connection, code, "a date could not be compared: %s", sqlite3_errstr(code))
              : SQLITE_OK;
}

/* This is not inlined, so that counting does not pay for its stack frame. */
__attribute__((noinline)) static int step_scan(Cursor *cursor) {
  TRY(table_report(cursor->base.pVtab, check_collations(table_of(cursor)->connection)));
  TRY(table_report(cursor->base.pVtab, access_resume(cursor->link)));
  int code = note_row(cursor, ttl_scan_next(cursor->scan));
  code = access_leave(cursor->link, code ? code : find_row_in_parts(cursor));
  return table_report(cursor->base.pVtab, code);
}

int cursor_next(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  cursor->position++;
  return cursor->counting ? SQLITE_OK : step_scan(cursor);
}

int cursor_eof(sqlite3_vtab_cursor *base) {
  const Cursor *cursor = (const Cursor *)base;
  return cursor->counting ? cursor->position >= cursor->count : !cursor->row;
}

/* DELETE reads each row's name without having said that it would. */
static int stop_counting(Cursor *cursor) {
  cursor->counting = false;
  TRY(access_resume(cursor->link));
  int code = start_scan(cursor, &(TtlQuery){.time = cursor->time});
  for (int64_t i = 0; !code && i < cursor->position; i++)
    code = note_row(cursor, ttl_scan_next(cursor->scan));
  return access_leave(cursor->link, code);
}

/* ---- Columns ---- */

static int give_value(Cursor *cursor, sqlite3_context *context) {
  TtlResult value;
  TRY(access_resume(cursor->link));
  TRY(access_leave(cursor->link, status_code(cursor->link, ttl_scan_value(cursor->scan, &value))));
  give_result(context, cursor->link, &value);
  return SQLITE_OK;
}

/* SQLite asks for a row's name once the row has passed the WHERE clause of an UPDATE or DELETE. A
 * collation cannot fail, so this is where a mistyped date is stopped from choosing the rows. */
static int give_row_name(const Cursor *cursor, sqlite3_context *context) {
  Connection *connection = cursor->link->connection;
  TRY(check_collations(connection));
  if (cursor->unread_comparands != connection->unread_comparands) {
    return fail(connection, SQLITE_ERROR,
                "a time or ttl is compared with text that cannot be read; write a date such as "
                "'2030-01-31 12:00:00', or for ttl a duration such as '30m'");
  }
  connection->is_updating = false;
  const TtlVersion *row = cursor->row;
  const TtlValue *key = &row->key;
  bool has_now = cursor->has_now && !cursor->now_is_present, has_bytes = key->type >= TTL_TEXT;
  bool has_deadline = cursor->flags & PLAN_UPDATE && row->has_end;
  RowName name = {.now = has_now ? cursor->time : 0,
                  .number = has_bytes ? 0 : key->integer,
                  .ttl = has_deadline ? row->ttl : 0,
                  .expires = has_deadline ? row->end : 0,
                  .has_now = has_now,
                  .key_type = (int32_t)key->type};
  size_t size = sizeof name + (has_bytes ? key->size : 0);
  uint8_t *bytes = sqlite3_malloc64(size);
  if (!bytes) return fail_for_memory(connection);
  memcpy(bytes, &name, sizeof name);
  if (size > sizeof name) memcpy(bytes + sizeof name, key->bytes, key->size);
  sqlite3_result_blob64(context, bytes, size, sqlite3_free);
  return SQLITE_OK;
}

static bool is_being_echoed(const Cursor *cursor) {
  return cursor->flags & PLAN_UPDATE && cursor->fields_read >> FIELD_ROW & 1;
}

static void give_echo(const Cursor *cursor, sqlite3_context *context) {
  RowEcho echo = {cursor->fields_read, ECHO_MARKER};
  if (is_being_echoed(cursor)) sqlite3_result_blob(context, &echo, sizeof echo, SQLITE_TRANSIENT);
}

static int give_now(const Cursor *cursor, sqlite3_context *context) {
  if (cursor->has_now) give_time(context, cursor->link, cursor->time);
  return cursor->has_now || is_being_echoed(cursor)
             ? SQLITE_OK
             : fail_for_missing_now(cursor->link->connection);
}

static int give_field(Cursor *cursor, sqlite3_context *context, Field field) {
  static const char *const reasons[] = {NULL, "replaced", "deleted", "expired", "evicted"};
  if (field == FIELD_NOW) return give_now(cursor, context);
  if (cursor->counting) TRY(stop_counting(cursor));
  const TtlVersion *row = cursor->row;
  if (!row) return SQLITE_OK;
  switch (field) {
  case FIELD_KEY: give_result(context, cursor->link, &(TtlResult){.value = row->key}); break;
  case FIELD_VALUE: return give_value(cursor, context);
  case FIELD_TTL:
    if (row->ttl) give_time(context, cursor->link, row->ttl);
    break;
  case FIELD_END:
    if (row->has_end) give_time(context, cursor->link, row->end);
    break;
  case FIELD_SINCE: give_time(context, cursor->link, row->since); break;
  case FIELD_OP: give_echo(cursor, context); break;
  case FIELD_ROW: return give_row_name(cursor, context);
  case FIELD_REASON: sqlite3_result_text(context, reasons[row->reason], -1, SQLITE_STATIC); break;
  default: sqlite3_result_text(context, cursor->link->name, -1, SQLITE_TRANSIENT);
  }
  return SQLITE_OK;
}

int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  Cursor *cursor = (Cursor *)base;
  Field field = field_of(table_of(cursor), column);
  if (field != FIELD_ROW && cursor->flags & PLAN_UPDATE && sqlite3_vtab_nochange(context))
    return SQLITE_OK;
  int code = give_field(cursor, context, field);
  cursor->fields_read = (field == FIELD_ROW ? 0 : cursor->fields_read) | 1U << field;
  return table_report(base->pVtab, code);
}

int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  const Cursor *cursor = (const Cursor *)base;
  *rowid = table_rowid(cursor->link, cursor->row->id);
  return SQLITE_OK;
}
