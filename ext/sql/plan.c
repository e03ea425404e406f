#include "sql/plan.h"

#include "host/access.h"
#include "host/connection.h"
#include "host/error.h"
#include "host/registry.h"
#include "sql/columns.h"
#include "sql/convert.h"
#include "sql/trust.h"
#include "sql/vtab.h"

#define MOST_TERMS 16 /* SQLite lets a table take over no more than this. */
#define FULL_SCAN_ROWS 1e6
#define KEYS_IN_A_LIST 25
#define KEYS_WITH_A_TAG 20
#define BOUND_SELECTIVITY 30
/* This is enough to make SQLite prefer any plan that has `now`, or hands over a time to compare. */
#define RELUCTANCE 1e7
#define WHOLE_SCAN_RELUCTANCE 100
#define LAST_RESORT 1e30

typedef struct {
  Vtab *table;
  sqlite3_index_info *info;
  char terms[2 * MOST_TERMS + 1];
  int count, flags;
  bool mentions_now, misses_time;
} Planner;

static bool plan_has_term(const Planner *planner, char field, const char *tests) {
  for (const char *term = planner->terms; *term; term += 2) {
    if (term[0] == field && strchr(tests, term[1])) return true;
  }
  return false;
}

static void plan_take_term(Planner *planner, int constraint, char field, char test) {
  if (planner->count == MOST_TERMS) return;
  planner->terms[2 * planner->count] = field;
  planner->terms[2 * planner->count + 1] = test;
  planner->info->aConstraintUsage[constraint].argvIndex = ++planner->count;
  planner->info->aConstraintUsage[constraint].omit = !strchr("kg-", field);
}

static char plan_test_of(int op) {
  switch (op) {
  case SQLITE_INDEX_CONSTRAINT_EQ: return '=';
  case SQLITE_INDEX_CONSTRAINT_LT: return '<';
  case SQLITE_INDEX_CONSTRAINT_LE: return '{';
  case SQLITE_INDEX_CONSTRAINT_GT: return '>';
  case SQLITE_INDEX_CONSTRAINT_GE: return '}';
  default: return 0;
  }
}

/* The engine orders text by its UTF-8 bytes, and a UTF-16 database orders it otherwise. */
static bool plan_keys_sort_alike(Vtab *table) {
  if (table->encoding == ENCODING_UNKNOWN) {
    sqlite3_stmt *ask = NULL;
    sqlite3_prepare_v2(connection_db(table->connection), "SELECT length(CAST('a' AS BLOB))", -1,
                       &ask, NULL);
    if (sqlite3_step(ask) == SQLITE_ROW) {
      table->encoding = sqlite3_column_int(ask, 0) == 1 ? ENCODING_UTF8 : ENCODING_UTF16;
    }
    sqlite3_finalize(ask);
  }
  return table->encoding == ENCODING_UTF8;
}

static Field plan_constrained_field(const Planner *planner, int constraint) {
  const struct sqlite3_index_constraint *term = &planner->info->aConstraint[constraint];
  if (term->op == SQLITE_INDEX_CONSTRAINT_LIMIT || term->op == SQLITE_INDEX_CONSTRAINT_OFFSET)
    return FIELD_NONE;
  return vtab_field(planner->table, term->iColumn);
}

static bool plan_is_binary(const Planner *planner, int constraint) {
  return !sqlite3_stricmp(sqlite3_vtab_collation(planner->info, constraint), "BINARY");
}

static void plan_take_equality(Planner *planner, int constraint) {
  const struct sqlite3_index_constraint *term = &planner->info->aConstraint[constraint];
  Field field = plan_constrained_field(planner, constraint);
  planner->mentions_now |= field == FIELD_NOW;
  if (term->op != SQLITE_INDEX_CONSTRAINT_EQ && term->op != SQLITE_INDEX_CONSTRAINT_IS) return;
  char letter = 0;
  if (field == FIELD_NOW) letter = 'n';
  if (field == FIELD_STORE) letter = 't';
  if (field == FIELD_KEY && plan_is_binary(planner, constraint)) letter = 'k';
  if (!letter || !term->usable || plan_has_term(planner, letter, "=")) return;
  plan_take_term(planner, constraint, letter, '=');
  /* Given one value at a time, SQLite would test each row without the list's affinity. */
  if (letter == 'k' && sqlite3_vtab_in(planner->info, constraint, true))
    planner->flags |= PLAN_KEY_LIST;
}

/* A key leads to fewer rows than any tag. History and backups have no index of tags. */
static void plan_take_tag(Planner *planner, int constraint) {
  const struct sqlite3_index_constraint *term = &planner->info->aConstraint[constraint];
  if (term->op != SQLITE_INDEX_CONSTRAINT_EQ || !term->usable || planner->count == MOST_TERMS ||
      planner->table->layout->scan != TTL_SCAN_LIVE ||
      plan_constrained_field(planner, constraint) != FIELD_TAG ||
      !plan_is_binary(planner, constraint) || plan_has_term(planner, 'k', "=") ||
      plan_has_term(planner, 'g', "=")) {
    return;
  }
  plan_take_term(planner, constraint, 'g', '=');
  if (sqlite3_vtab_in(planner->info, constraint, true)) planner->flags |= PLAN_TAG_LIST;
}

static void plan_take_key_bound(Planner *planner, int constraint, char test) {
  bool is_high = test == '<' || test == '{';
  if (test == '=' || plan_has_term(planner, 'k', is_high ? "=<" : "=>")) return;
  /* A list is scanned one member at a time, and a bound's bytes last only as long as xFilter. */
  if (planner->flags & PLAN_TAG_LIST) return;
  if (!plan_is_binary(planner, constraint) || !plan_keys_sort_alike(planner->table)) return;
  plan_take_term(planner, constraint, 'k', is_high ? '<' : '>');
  sqlite3_value *literal; /* A number here may come from a CAST, which does convert keys. */
  if (is_high && !sqlite3_vtab_rhs_value(planner->info, constraint, &literal) &&
      sqlite3_value_type(literal) == SQLITE_TEXT) {
    planner->flags |= PLAN_PLAIN_KEY;
  }
}

static void plan_take_comparison(Planner *planner, int constraint) {
  const struct sqlite3_index_constraint *term = &planner->info->aConstraint[constraint];
  Field field = plan_constrained_field(planner, constraint);
  char test = plan_test_of(term->op);
  char letter = 0;
  if (field == FIELD_END) letter = 'e';
  if (field == FIELD_SINCE) letter = 's';
  if (field == FIELD_TTL && planner->table->reads_dates) letter = 'l';
  if (!test) return;
  if (letter && term->usable) plan_take_term(planner, constraint, letter, test);
  if (letter && !term->usable) planner->misses_time = true;
  if (field == FIELD_KEY && term->usable) plan_take_key_bound(planner, constraint, test);
}

/* SQLite makes bounds of a pattern itself only if it is a constant that cannot match a number. */
static void plan_take_pattern(Planner *planner, int constraint) {
  const struct sqlite3_index_constraint *term = &planner->info->aConstraint[constraint];
  if (term->op == SQLITE_INDEX_CONSTRAINT_GLOB && term->usable &&
      plan_constrained_field(planner, constraint) == FIELD_KEY &&
      !plan_has_term(planner, 'k', "=<>*") && !plan_has_term(planner, 'g', "=") &&
      plan_keys_sort_alike(planner->table)) {
    plan_take_term(planner, constraint, 'k', '*');
  }
}

/* Bounds choose the index, and failing those ORDER BY does. Returns the rows expected. */
static double plan_choose_order(Planner *planner) {
  sqlite3_index_info *info = planner->info;
  if (plan_has_term(planner, 'k', "=")) return 1;
  if (plan_has_term(planner, 'g', "=")) return KEYS_WITH_A_TAG;
  int key_bounds = plan_has_term(planner, 'k', "<*") + plan_has_term(planner, 'k', ">*");
  int end_bounds = plan_has_term(planner, 'e', "=<{") + plan_has_term(planner, 'e', "=>}");
  Field order = info->nOrderBy ? vtab_field(planner->table, info->aOrderBy[0].iColumn) : FIELD_NONE;
  bool by_end = end_bounds != key_bounds ? end_bounds > key_bounds : order == FIELD_END;
  if (by_end) planner->flags |= PLAN_BY_END;
  bool ordered =
      by_end ? order == FIELD_END : order == FIELD_KEY && plan_keys_sort_alike(planner->table);
  info->orderByConsumed = ordered && info->nOrderBy == 1;
  if (info->orderByConsumed && info->aOrderBy[0].desc) planner->flags |= PLAN_DESCENDING;

  double rows = FULL_SCAN_ROWS;
  for (int bounds = by_end ? end_bounds : key_bounds; bounds; bounds--) rows /= BOUND_SELECTIVITY;
  return rows;
}

/* Returns a bit for each field that the query uses. */
static unsigned plan_fields_used(const Planner *planner) {
  unsigned fields = 0;
  for (int column = 0; column < STORE_COLUMNS; column++) {
    if (planner->info->colUsed >> column & 1) fields |= 1U << vtab_field(planner->table, column);
  }
  return fields;
}

/* A table's arguments are a time and `store`. SQLite shows one among the columns used even when it
 * keeps the term to itself. An UPDATE shows every column, so there the cursor catches it instead.
 * Returns a factor for the cost. */
static double plan_weigh_argument(Planner *planner) {
  unsigned used = plan_fields_used(planner);
  bool is_update = planner->info->colUsed == UINT64_MAX;
  if (is_update) planner->flags |= PLAN_UPDATE;
  if (used & (1U << FIELD_TTL | 1U << FIELD_END | 1U << FIELD_SINCE | 1U << FIELD_BACKUP_TIME))
    planner->flags |= PLAN_USES_TIME;
  if (planner->table->handle && !(used & ~(1U << FIELD_NOW | 1U << FIELD_ROW)))
    planner->flags |= PLAN_COUNT;
  bool lacks_now = !strchr(planner->terms, 'n'), lacks_store = !strchr(planner->terms, 't');
  if (lacks_now && !planner->mentions_now && is_update) return RELUCTANCE;
  bool needs_now = planner->mentions_now || used >> FIELD_NOW & 1 ||
                   planner->table->layout->scan == TTL_SCAN_BACKUP;
  if (!(lacks_now && needs_now) && !(lacks_store && used >> FIELD_STORE & 1)) return 1;
  planner->flags |= PLAN_UNREACHED;
  return LAST_RESORT;
}

/* The collations do not see a date that comes from another table's column or from a CAST, because
 * SQLite converts neither side when both have an affinity. Only the table can compare with those,
 * so we steer SQLite from plans that keep such a term, such as one scan for a whole OR. It splits
 * an OR if each branch takes a term, even one that is not used, and looks much the cheaper. */
static void plan_steer_for_dates(Planner *planner) {
  sqlite3_index_info *info = planner->info;
  for (int i = 0; !strpbrk(planner->terms, "kgesl-") && i < info->nConstraint; i++) {
    Field field = plan_constrained_field(planner, i);
    if (!info->aConstraint[i].usable || field == FIELD_NOW || field >= FIELD_STORE) continue;
    plan_take_term(planner, i, '-', '-');
    sqlite3_vtab_in(info, i, true);
  }
  if (!strpbrk(planner->terms, "kgesl-")) info->estimatedCost *= WHOLE_SCAN_RELUCTANCE;
  if (planner->misses_time) info->estimatedCost *= RELUCTANCE;
}

int plan_query(sqlite3_vtab *base, sqlite3_index_info *info) {
  Vtab *table = (Vtab *)base;
  registry_note_plan(table->connection, table->handle);
  Planner planner = {.table = table, .info = info};
  for (int i = 0; i < info->nConstraint; i++) plan_take_equality(&planner, i);
  for (int i = 0; i < info->nConstraint; i++) plan_take_tag(&planner, i);
  for (int i = 0; i < info->nConstraint; i++) plan_take_comparison(&planner, i);
  for (int i = 0; i < info->nConstraint; i++) plan_take_pattern(&planner, i);

  double rows = plan_choose_order(&planner);
  /* A list costs no more than a key, or SQLite would rather split the OR that it came from. */
  info->estimatedRows = planner.flags & PLAN_KEY_LIST ? KEYS_IN_A_LIST : (sqlite3_int64)rows;
  info->estimatedCost = rows * 2 * plan_weigh_argument(&planner);
  if (table->reads_dates) plan_steer_for_dates(&planner);
  info->idxNum = planner.flags;
  info->idxStr = sqlite3_mprintf("%s", planner.terms);
  info->needToFreeIdxStr = true;
  return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

int plan_take_store(Connection *connection, int flags, const char *terms, sqlite3_value **argv,
                    StoreHandle **handle) {
  if (flags & PLAN_UNREACHED) {
    return error_raise(
        connection, SQLITE_ERROR,
        "an argument is missing: ttl_backup_keys needs a backup_time, and a query that uses the "
        "store column must name the store");
  }
  const char *name = NULL;
  for (const char *term = terms; *term; term += 2, argv++) {
    if (*term == 't') TRY(convert_read_store_name(connection, *argv, &name));
  }
  TRY(trust_find_store(connection, name, handle));
  int code = access_lock(*handle);
  if (!code) return SQLITE_OK;
  registry_release(*handle);
  *handle = NULL;
  return code;
}

void plan_release_store(StoreHandle *handle) {
  if (handle) access_unlock(handle);
  registry_release(handle);
}
