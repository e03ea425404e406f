#include "sql/vtab_cursor.h"

#include "host/access.h"
#include "host/error.h"
#include "host/handle.h"
#include "host/registry.h"
#include "sql/columns.h"
#include "sql/convert.h"
#include "sql/declaration.h"
#include "sql/message.h"
#include "sql/plan.h"
#include "sql/query.h"
#include "sql/ranges.h"
#include "sql/session.h"
#include "sql/vtab.h"

struct VtabCursor {
  sqlite3_vtab_cursor base;
  QueryContext query;
  TtlScan *scan;
  uint64_t unread_comparands; /* This was the connection's count when the cursor was opened. */

  /* While counting there is no scan, until a column turns out to be wanted after all. */
  bool counting;
  int64_t position, count;
  const TtlVersion *row;
  unsigned fields_read; /* This has a bit for each field read since the row's name was. */
};

static Vtab *vtab_cursor_table(const VtabCursor *cursor) {
  return (Vtab *)cursor->base.pVtab;
}

int vtab_cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
  Vtab *table = (Vtab *)base;
  VtabCursor *cursor = table->spare ? table->spare : sqlite3_malloc(sizeof *cursor);
  if (!cursor) return SQLITE_NOMEM;
  if (!table->spare)
    *cursor = (VtabCursor){.query = {.handle = table->handle, .kind = table->layout->scan}};
  cursor->query.has_clock_reading = false; /* xFilter sets the rest. */
  cursor->unread_comparands = session_of(table->connection)->unread_comparands;
  session_of(table->connection)->collation_failure = SQLITE_OK;
  table->spare = NULL;
  *result = &cursor->base;
  return SQLITE_OK;
}

void vtab_cursor_free(VtabCursor *cursor) {
  if (cursor) ttl_scan_close(cursor->scan);
  sqlite3_free(cursor);
}

static void vtab_cursor_leave_history(VtabCursor *cursor) {
  ttl_scan_close(cursor->scan);
  plan_release_store(cursor->query.handle);
  cursor->scan = NULL;
  cursor->query.handle = NULL;
}

int vtab_cursor_close(sqlite3_vtab_cursor *base) {
  VtabCursor *cursor = (VtabCursor *)base;
  Vtab *table = vtab_cursor_table(cursor);
  ranges_clear(&cursor->query.ranges);
  if (!table->handle) vtab_cursor_leave_history(cursor);
  if (table->handle && !table->spare) {
    ttl_scan_stop(cursor->scan);
    table->spare = cursor;
  } else {
    vtab_cursor_free(cursor);
  }
  return SQLITE_OK;
}

/* ---- Moving ---- */

static bool vtab_cursor_fails_ttl_test(const VtabCursor *cursor) {
  const TtlVersion *row = cursor->query.ttl.applies ? ttl_scan_row(cursor->scan) : NULL;
  return row && (!row->ttl || row->ttl < cursor->query.ttl.min || row->ttl > cursor->query.ttl.max);
}

static int vtab_cursor_note_row(VtabCursor *cursor, TtlStatus status) {
  while (!status && vtab_cursor_fails_ttl_test(cursor)) status = ttl_scan_next(cursor->scan);
  cursor->row = ttl_scan_row(cursor->scan);
  cursor->fields_read = 0;
  return message_check(cursor->query.handle, status);
}

static int vtab_cursor_start_scan(VtabCursor *cursor, const TtlQuery *query) {
  if (!cursor->scan) cursor->scan = ttl_scan_open(handle_store(cursor->query.handle));
  if (!cursor->scan) return error_no_memory(handle_connection(cursor->query.handle));
  return vtab_cursor_note_row(cursor, ttl_scan_start(cursor->scan, query));
}

static int vtab_cursor_find_row_in_ranges(VtabCursor *cursor) {
  while (!cursor->row && cursor->query.ranges.next < cursor->query.ranges.count) {
    KeyRange range;
    TRY(ranges_next(&cursor->query.ranges, handle_connection(cursor->query.handle), &range));
    TRY(vtab_cursor_start_scan(cursor, &range.query));
  }
  return SQLITE_OK;
}

static int vtab_cursor_start_inside(VtabCursor *cursor, const char *terms, sqlite3_value **argv) {
  SqlQuery read;
  TRY(declaration_check(vtab_cursor_table(cursor), cursor->query.handle, cursor->query.flags));
  TRY(query_read(&cursor->query, terms, argv, &read));
  if (read.matches_nothing) return SQLITE_OK;
  if (cursor->query.ranges.in_use) {
    cursor->query.ranges.whole = read.query;
    return vtab_cursor_find_row_in_ranges(cursor);
  }
  if (!(cursor->query.flags & PLAN_COUNT)) return vtab_cursor_start_scan(cursor, &read.query);
  cursor->counting = true;
  return message_check(cursor->query.handle, ttl_count(handle_store(cursor->query.handle),
                                                       &cursor->query.when, &cursor->count));
}

static int vtab_cursor_enter_history(VtabCursor *cursor, const char *terms, sqlite3_value **argv) {
  /* The new lock is taken before the old one is given up, so that a join keeps one snapshot. */
  StoreHandle *handle;
  TRY(plan_take_store(vtab_cursor_table(cursor)->connection, cursor->query.flags, terms, argv,
                      &handle));
  vtab_cursor_leave_history(cursor);
  cursor->query.handle = handle;
  return SQLITE_OK;
}

static int vtab_cursor_filter_rows(VtabCursor *cursor, const char *terms, sqlite3_value **argv) {
  registry_collect(vtab_cursor_table(cursor)->connection);
  if (!vtab_cursor_table(cursor)->handle) TRY(vtab_cursor_enter_history(cursor, terms, argv));
  TRY(access_enter(cursor->query.handle));
  return access_leave(cursor->query.handle, vtab_cursor_start_inside(cursor, terms, argv));
}

int vtab_cursor_filter(sqlite3_vtab_cursor *base, int flags, const char *terms, int argc,
                       sqlite3_value **argv) {
  VtabCursor *cursor = (VtabCursor *)base;
  (void)argc;
  ranges_clear(&cursor->query.ranges);
  cursor->query.flags = flags;
  cursor->row = NULL;
  cursor->counting = false;
  cursor->position = cursor->count = 0;
  return vtab_report(base->pVtab, vtab_cursor_filter_rows(cursor, terms, argv));
}

static int vtab_cursor_check_collations(Connection *connection) {
  int code = session_of(connection)->collation_failure;
  return code ? error_raise(connection, code, "a date could not be compared: %s",
                            sqlite3_errstr(code))
              : SQLITE_OK;
}

/* This is not inlined, so that counting does not pay for its stack frame. */
__attribute__((noinline)) static int vtab_cursor_step_scan(VtabCursor *cursor) {
  TRY(vtab_report(cursor->base.pVtab,
                  vtab_cursor_check_collations(vtab_cursor_table(cursor)->connection)));
  TRY(vtab_report(cursor->base.pVtab, access_resume(cursor->query.handle)));
  int code = vtab_cursor_note_row(cursor, ttl_scan_next(cursor->scan));
  code = access_leave(cursor->query.handle, code ? code : vtab_cursor_find_row_in_ranges(cursor));
  return vtab_report(cursor->base.pVtab, code);
}

int vtab_cursor_next(sqlite3_vtab_cursor *base) {
  VtabCursor *cursor = (VtabCursor *)base;
  cursor->position++;
  return cursor->counting ? SQLITE_OK : vtab_cursor_step_scan(cursor);
}

int vtab_cursor_eof(sqlite3_vtab_cursor *base) {
  const VtabCursor *cursor = (const VtabCursor *)base;
  return cursor->counting ? cursor->position >= cursor->count : !cursor->row;
}

/* DELETE reads each row's name without having said that it would. */
static int vtab_cursor_stop_counting(VtabCursor *cursor) {
  cursor->counting = false;
  TRY(access_resume(cursor->query.handle));
  int code = vtab_cursor_start_scan(cursor, &(TtlQuery){.when = cursor->query.when});
  for (int64_t i = 0; !code && i < cursor->position; i++)
    code = vtab_cursor_note_row(cursor, ttl_scan_next(cursor->scan));
  return access_leave(cursor->query.handle, code);
}

/* ---- Columns ---- */

static int vtab_cursor_give_value(VtabCursor *cursor, sqlite3_context *context) {
  TtlResult value;
  TRY(access_resume(cursor->query.handle));
  TRY(access_leave(cursor->query.handle,
                   message_check(cursor->query.handle, ttl_scan_value(cursor->scan, &value))));
  convert_give_result(context, &value);
  return SQLITE_OK;
}

/* SQLite asks for a row's name once the row has passed the WHERE clause of an UPDATE or DELETE. A
 * collation cannot fail, so this is where a mistyped date is stopped from choosing the rows. */
static int vtab_cursor_give_row_name(const VtabCursor *cursor, sqlite3_context *context) {
  Connection *connection = handle_connection(cursor->query.handle);
  TRY(vtab_cursor_check_collations(connection));
  if (cursor->unread_comparands != session_of(connection)->unread_comparands) {
    return error_raise(
        connection, SQLITE_ERROR,
        "a time or ttl is compared with text that cannot be read; write a date such as "
        "'2030-01-31 12:00:00', or for ttl a duration such as '30m'");
  }
  session_of(connection)->is_updating = false;
  const TtlVersion *row = cursor->row;
  const TtlValue *key = &row->key;
  bool has_now = cursor->query.when.is_named, has_bytes = key->type >= TTL_TEXT;
  bool has_deadline = cursor->query.flags & PLAN_UPDATE && row->has_end;
  RowName name = {.now = has_now ? cursor->query.when.time : 0,
                  .number = has_bytes ? 0 : key->integer,
                  .ttl = has_deadline ? row->ttl : 0,
                  .expires = has_deadline ? row->end : 0,
                  .has_now = has_now,
                  .key_type = (int32_t)key->type};
  size_t size = sizeof name + (has_bytes ? key->size : 0);
  uint8_t *bytes = sqlite3_malloc64(size);
  if (!bytes) return error_no_memory(connection);
  memcpy(bytes, &name, sizeof name);
  if (size > sizeof name) memcpy(bytes + sizeof name, key->bytes, key->size);
  sqlite3_result_blob64(context, bytes, size, sqlite3_free);
  return SQLITE_OK;
}

static bool vtab_cursor_is_being_echoed(const VtabCursor *cursor) {
  return cursor->query.flags & PLAN_UPDATE && cursor->fields_read >> FIELD_ROW & 1;
}

static void vtab_cursor_give_echo(const VtabCursor *cursor, sqlite3_context *context) {
  RowEcho echo = {cursor->fields_read, ECHO_MARKER};
  if (vtab_cursor_is_being_echoed(cursor))
    sqlite3_result_blob(context, &echo, sizeof echo, SQLITE_TRANSIENT);
}

static int vtab_cursor_give_now(const VtabCursor *cursor, sqlite3_context *context) {
  if (cursor->query.has_now)
    convert_give_time(context, cursor->query.handle, cursor->query.when.time);
  return cursor->query.has_now || vtab_cursor_is_being_echoed(cursor)
             ? SQLITE_OK
             : query_refuse_missing_now(handle_connection(cursor->query.handle));
}

static int vtab_cursor_give_field(VtabCursor *cursor, sqlite3_context *context, Field field) {
  static const char *const reasons[] = {NULL, "replaced", "deleted", "expired", "evicted"};
  if (field == FIELD_NOW) return vtab_cursor_give_now(cursor, context);
  if (cursor->counting) TRY(vtab_cursor_stop_counting(cursor));
  const TtlVersion *row = cursor->row;
  if (!row) return SQLITE_OK;
  switch (field) {
  case FIELD_KEY: convert_give_result(context, &(TtlResult){.value = row->key}); break;
  case FIELD_TAG: convert_give_result(context, &(TtlResult){.value = row->tag}); break;
  case FIELD_VALUE: return vtab_cursor_give_value(cursor, context);
  case FIELD_TTL:
    if (row->ttl) convert_give_time(context, cursor->query.handle, row->ttl);
    break;
  case FIELD_END:
    if (row->has_end) convert_give_time(context, cursor->query.handle, row->end);
    break;
  case FIELD_SINCE: convert_give_time(context, cursor->query.handle, row->since); break;
  case FIELD_OP: vtab_cursor_give_echo(cursor, context); break;
  case FIELD_ROW: return vtab_cursor_give_row_name(cursor, context);
  case FIELD_REASON: sqlite3_result_text(context, reasons[row->reason], -1, SQLITE_STATIC); break;
  default: sqlite3_result_text(context, handle_name(cursor->query.handle), -1, SQLITE_TRANSIENT);
  }
  return SQLITE_OK;
}

int vtab_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  VtabCursor *cursor = (VtabCursor *)base;
  Field field = vtab_field(vtab_cursor_table(cursor), column);
  if (field != FIELD_ROW && cursor->query.flags & PLAN_UPDATE && sqlite3_vtab_nochange(context))
    return SQLITE_OK;
  int code = vtab_cursor_give_field(cursor, context, field);
  cursor->fields_read = (field == FIELD_ROW ? 0 : cursor->fields_read) | 1U << field;
  return vtab_report(base->pVtab, code);
}

int vtab_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  const VtabCursor *cursor = (const VtabCursor *)base;
  *rowid = vtab_rowid(cursor->query.handle, cursor->row->id);
  return SQLITE_OK;
}
