/* Sweeping a store, emptying it, and changing its options. */
#include "store/configure.h"

#include "store/backup.h"
#include "store/durable.h"
#include "store/reclaim.h"
#include "store/retention.h"

TtlStatus op_sweep(Write *write) {
  write->compacts = write->request->budget == TTL_NO_BUDGET;
  int64_t budget = write->compacts ? INT64_MAX : write->request->budget, removed;
  TRY(reclaim_expired(write->store, write->now, budget, &removed));
  TRY(retention_prune(write->store, budget));
  return write_answer(write, removed);
}

static TtlStatus remove_record(void *table, const Found *found) {
  return table_replace(table, found, NULL, false);
}

TtlStatus op_reset(Write *write) {
  TtlStore *store = write->store;
  Table *table = store->table;
  int64_t dropped;
  for (Group group = ALL_CURRENT; !store_is_durable(store) && group <= ALL_PAST; group++)
    TRY(table->methods->visit_all(table, group, remove_record, table));
  TRY(backups_drop(store, INT64_MIN, INT64_MAX, &dropped));
  Header header = header_new();
  header.seq = store->state.header.seq; /* an open scan tells new versions from old by it */
  header.catalog_tag = store->state.header.catalog_tag;
  store->state.header = header;
  store->state.catalog = catalog_new(store_options(store));
  store_note_catalog_change(store);
  return store_is_durable(store) ? durable_create(store) : TTL_OK;
}

static TtlStatus refuse_if_readable(void *state, const Found *found) {
  const TtlStore *store = state;
  bool is_readable = !record_has_until(&found->record) ||
                     clock_remembers(store, clock_horizon(store), record_until(&found->record));
  return is_readable ? TTL_NOT_EMPTY : TTL_OK;
}

/* Fails if any read could still find something. */
static TtlStatus require_empty(TtlStore *store) {
  if (backups_count(store)) return TTL_NOT_EMPTY;
  for (Group group = ALL_CURRENT; group <= ALL_PAST; group++)
    TRY(store->table->methods->visit_all(store->table, group, refuse_if_readable, store));
  return TTL_OK;
}

/* A duration keeps its number, which on the wall clock is seconds. */
static int64_t duration_on_other_clock(int64_t duration, bool to_wall_clock) {
  if (duration <= 0) return duration;
  return to_wall_clock ? min64(duration, INT64_MAX / 1000) * 1000 : (duration - 1) / 1000 + 1;
}

/* Until someone chooses `history`, an option that would have decided it at CREATE still does. */
static TtlStatus let_history_follow(const TtlStore *store, TtlOptions *options) {
  const TtlOptions *before = store_options(store);
  const Counts *counts = &store->state.header.counts;
  int64_t usual = ttl_default_history(options);
  if (options->history_chosen || options->history == usual) return TTL_OK;
  bool makes_cache = options->wall_clock > before->wall_clock ||
                     options_limit_size(options) > options_limit_size(before);
  bool needs_past = options->wall_clock && options->apply_late > before->apply_late;
  if (usual == TTL_HISTORY_NONE ? !makes_cache : !needs_past) return TTL_OK;
  if (makes_cache && counts->keys + counts->superseded) return TTL_HISTORY_UNCHOSEN;
  options->history = usual;
  return TTL_OK;
}

static TtlStatus list_start(void *table, const Found *found) {
  Record listed = found->record;
  if (listed.start_listed || !record_is_version(&listed)) return TTL_OK;
  listed.start_listed = true;
  return table_replace(table, found, &listed, false);
}

/* With no history, a durable store does not index when versions start. Once it keeps history, a
 * wall clock that steps back lets a count name a time before they did. */
static TtlStatus list_all_starts(Table *table) {
  TRY(table->methods->visit_all(table, ALL_CURRENT, list_start, table));
  return table->methods->visit_all(table, ALL_PAST, list_start, table);
}

TtlStatus op_configure(Write *write) {
  TtlStore *store = write->store;
  TtlOptions options = *write->request->options;
  bool changes_clock = options.wall_clock != store_options(store)->wall_clock;
  TRY(ttl_validate_options(&options));
  if (changes_clock) {
    options.history = duration_on_other_clock(options.history, options.wall_clock);
    options.default_ttl = duration_on_other_clock(options.default_ttl, options.wall_clock);
    TRY(require_empty(store));
  }
  TRY(let_history_follow(store, &options));
  if (changes_clock) TRY(op_reset(write));

  TtlOptions before = *store_options(store);
  store->state.catalog.floor = clock_horizon(store);
  store->state.catalog.options = options;
  store_note_catalog_change(store);
  if (options.history != before.history) store->table->methods->recall(store->table);
  bool gains_history = options.history != TTL_HISTORY_NONE && before.history == TTL_HISTORY_NONE;
  if (gains_history && options.wall_clock && store_is_durable(store))
    TRY(list_all_starts(store->table));
  bool gains_limit = options_limit_size(&options) && !options_limit_size(&before);
  return gains_limit ? store->table->methods->track_use(store->table) : TTL_OK;
}
