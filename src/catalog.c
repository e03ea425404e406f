#include "catalog.h"

#include "rows.h"

/* Far beyond any real total, and far enough from overflow that damaged ones can be added to. */
#define MAX_TOTAL (INT64_MAX / 4)

int64_t ttl_default_history(const TtlOptions *options) {
  bool is_cache = options->wall_clock || options->max_keys || options->max_bytes;
  return is_cache ? TTL_HISTORY_NONE : TTL_HISTORY_ALL;
}

TtlStatus ttl_validate_options(const TtlOptions *options) {
  bool has_own_order = options->wall_clock || options->max_keys || options->max_bytes;
  return options->apply_late && has_own_order ? TTL_LATE_NEEDS_MANUAL : TTL_OK;
}

Catalog catalog_new(const TtlOptions *options) {
  return (Catalog){.options = *options, .floor = INT64_MIN, .last_restore = INT64_MIN};
}

TtlStatus catalog_write(TtlStore *store) {
  const Catalog *catalog = &store->state.catalog;
  const TtlOptions *options = &catalog->options;
  uint8_t body[11 * MAX_VARINT_BYTES + sizeof(Secret)], *out = put_varint(body, TTL_FORMAT);
  *out++ = (uint8_t)(options->wall_clock | options->apply_late << 1 | options->declared << 2);
  out = put_signed(out, options->history);
  out = put_varint(out, (uint64_t)options->max_keys);
  out = put_varint(out, (uint64_t)options->max_bytes);
  out = put_varint(out, (uint64_t)options->jitter);
  out = put_signed(out, catalog->floor);
  out = put_varint(out, (uint64_t)catalog->clock_offset);
  out = put_signed(out, catalog->last_restore);
  out = put_varint(out, (uint64_t)catalog->backup_count);
  out = put_varint(out, (uint64_t)catalog->backup_drops);
  memcpy(out, &store->cache.secret, sizeof(Secret));
  return rows_put(store, ROW_CATALOG, body, (size_t)(out - body) + sizeof(Secret), NULL);
}

TtlStatus catalog_read(TtlStore *store, const TtlRow *row) {
  Reader reader = reader_of(row->body, row->size);
  int64_t format = store->fault.bound = get_bounded(&reader, INT64_MAX);
  if (format > TTL_FORMAT) return TTL_NEWER_FORMAT;

  Catalog catalog;
  int64_t flags = get_bounded(&reader, 7);
  catalog.options.wall_clock = flags & 1;
  catalog.options.apply_late = flags & 2;
  catalog.options.declared = flags & 4;
  catalog.options.history = get_signed(&reader);
  catalog.options.max_keys = get_bounded(&reader, INT64_MAX);
  catalog.options.max_bytes = get_bounded(&reader, INT64_MAX);
  catalog.options.jitter = get_bounded(&reader, TTL_JITTER_WHOLE);
  catalog.floor = get_signed(&reader);
  catalog.clock_offset = get_bounded(&reader, INT64_MAX);
  catalog.last_restore = get_signed(&reader);
  catalog.backup_count = get_bounded(&reader, MAX_SEQ);
  catalog.backup_drops = get_bounded(&reader, MAX_SEQ);
  const uint8_t *secret = get_bytes(&reader, sizeof(Secret));
  bool secret_changed =
      secret && store->present.count && memcmp(secret, &store->cache.secret, sizeof(Secret)) != 0;
  if (reader.failed || !secret || secret_changed || !format ||
      catalog.options.history < TTL_HISTORY_ALL || ttl_validate_options(&catalog.options)) {
    return store_damaged(store, "the catalog is malformed");
  }
  memcpy(&store->cache.secret, secret, sizeof(Secret));
  store->state.catalog = catalog;
  return TTL_OK;
}

Ledger ledger_new(void) {
  return (Ledger){
      .clock = INT64_MIN, .claims_last = INT64_MIN, .unmarked = INT64_MIN, .due = NEVER};
}

/* A ledger is in every row, so the fields that most stores leave alone are left out. */
enum {
  STARTED = 1,
  NUMERIC_TEXT = 2,
  SWEPT = 4,
  HAS_TOTALS = 8,
  HAS_CLAIMS = 16,
  HAS_DUE = 32,
  HAS_UNMARKED = 64
};

uint8_t *ledger_put(uint8_t *out, const Ledger *ledger) {
  int flags = ledger->started * STARTED | ledger->numeric_text * NUMERIC_TEXT |
              ledger->swept * SWEPT | (ledger->keys != 0) * HAS_TOTALS |
              (ledger->claims_last != INT64_MIN) * HAS_CLAIMS | (ledger->due != NEVER) * HAS_DUE |
              (ledger->unmarked != INT64_MIN) * HAS_UNMARKED;
  *out++ = (uint8_t)flags;
  out = put_varint(put_signed(out, ledger->clock), (uint64_t)ledger->seq);
  if (flags & HAS_TOTALS) {
    out = put_varint(put_varint(out, (uint64_t)ledger->keys), (uint64_t)ledger->bytes);
  }
  if (flags & HAS_CLAIMS) out = put_signed(out, wrapping_sub(ledger->claims_last, ledger->clock));
  if (flags & HAS_DUE) out = put_signed(out, wrapping_sub(ledger->due, ledger->clock));
  if (flags & HAS_UNMARKED) out = put_signed(out, wrapping_sub(ledger->unmarked, ledger->clock));
  return out;
}

Ledger ledger_get(Reader *reader) {
  Ledger ledger = ledger_new();
  int64_t flags = get_bounded(reader, 127);
  ledger.started = flags & STARTED;
  ledger.numeric_text = flags & NUMERIC_TEXT;
  ledger.swept = flags & SWEPT;
  ledger.clock = get_signed(reader);
  ledger.seq = get_bounded(reader, MAX_SEQ / 2);
  if (flags & HAS_TOTALS) {
    ledger.keys = get_bounded(reader, MAX_TOTAL);
    ledger.bytes = get_bounded(reader, MAX_TOTAL);
  }
  if (flags & HAS_CLAIMS) ledger.claims_last = wrapping_add(ledger.clock, get_signed(reader));
  if (flags & HAS_DUE) ledger.due = wrapping_add(ledger.clock, get_signed(reader));
  if (flags & HAS_UNMARKED) ledger.unmarked = wrapping_add(ledger.clock, get_signed(reader));
  return ledger;
}
