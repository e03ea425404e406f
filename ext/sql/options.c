#include "sql/options.h"

#include "host/error.h"
#include "sql/convert.h"
#include "sql/message.h"
#include "sql/quantity.h"

static bool options_set_clock(TtlOptions *options, const TtlValue *value) {
  options->wall_clock = text_is(value, "wall");
  return options->wall_clock || text_is(value, "manual");
}

static bool options_set_history(TtlOptions *options, const TtlValue *value) {
  options->history_chosen = true;
  options->history = text_is(value, "all") ? TTL_HISTORY_ALL : TTL_HISTORY_NONE;
  return text_is(value, "all none") ||
         quantity_duration(value, options->wall_clock, &options->history);
}

static bool options_set_late(TtlOptions *options, const TtlValue *value) {
  options->apply_late = text_is(value, "apply");
  return options->apply_late || text_is(value, "error");
}

static bool options_read_limit(const TtlValue *value, bool in_bytes, int64_t *limit) {
  *limit = 0;
  return value->type == TTL_NULL || text_is(value, "none null") ||
         quantity_size(value, in_bytes, limit);
}

static bool options_set_max_keys(TtlOptions *options, const TtlValue *value) {
  return options_read_limit(value, false, &options->max_keys);
}

static bool options_set_max_bytes(TtlOptions *options, const TtlValue *value) {
  return options_read_limit(value, true, &options->max_bytes);
}

static bool options_set_jitter(TtlOptions *options, const TtlValue *value) {
  return quantity_share(value, &options->jitter);
}

static bool options_set_default_ttl(TtlOptions *options, const TtlValue *value) {
  options->default_ttl = 0;
  return value->type == TTL_NULL || text_is(value, "none null") ||
         quantity_duration(value, options->wall_clock, &options->default_ttl);
}

enum { OPTIONS = 7 };

/* They are applied in this order, as the clock decides how durations are read. */
static const struct {
  const char *name;
  bool (*set)(TtlOptions *options, const TtlValue *value);
  const char *expected;
} options_known[OPTIONS] = {
    {"clock", options_set_clock, "manual or wall"},
    {"history", options_set_history, "all, none or a positive duration (units need clock=wall)"},
    {"late", options_set_late, "error or apply"},
    {"max_keys", options_set_max_keys, "a positive integer or none"},
    {"max_bytes", options_set_max_bytes, "a positive size, such as 65536 or '64MB', or none"},
    {"jitter", options_set_jitter, "a percentage from 0% to 100%"},
    {"default_ttl", options_set_default_ttl, "a positive duration (units need clock=wall) or none"},
};

static TtlValue options_unquoted(TtlValue text) {
  if (text.type != TTL_TEXT) return text;
  text = text_trimmed(text);
  if (text.size < 2) return text;
  uint8_t open = text.bytes[0], close = text.bytes[text.size - 1];
  bool quoted =
      open == '[' ? close == ']' : open == close && (open == '\'' || open == '"' || open == '`');
  return quoted ? text_trimmed(text_slice(text, 1, text.size - 1)) : text;
}

static int options_find(Connection *connection, TtlValue name, int *id) {
  name = options_unquoted(name);
  for (*id = 0; *id < OPTIONS; ++*id) {
    if (text_is(&name, options_known[*id].name)) return SQLITE_OK;
  }
  convert_refuse(connection, "unknown option: it",
                 "clock, history, late, max_keys, max_bytes, jitter or default_ttl", &name);
  return SQLITE_ERROR;
}

static int options_apply(Connection *connection, TtlOptions *options, int id, TtlValue value) {
  value = options_unquoted(value);
  if (options_known[id].set(options, &value)) return SQLITE_OK;
  return convert_refuse(connection, options_known[id].name, options_known[id].expected, &value);
}

int options_set(Connection *connection, TtlOptions *options, const TtlValue *name,
                const TtlValue *value) {
  int id;
  TRY(options_find(connection, *name, &id));
  return options_apply(connection, options, id, *value);
}

/* Puts the value of name=value at its option's place in `values`. */
static int options_split_argument(Connection *connection, const char *argument, TtlValue *values) {
  TtlValue text = {TTL_TEXT, strlen(argument), .bytes = (const uint8_t *)argument};
  /* Quotes may be around the whole of it, or around each side. */
  TtlValue inner = options_unquoted(text);
  if (!memchr(inner.bytes, *argument, inner.size)) text = inner;
  const uint8_t *equals = memchr(text.bytes, '=', text.size);
  if (!equals) return convert_refuse(connection, "an option", "written name=value", &text);
  size_t split = (size_t)(equals - text.bytes);
  int id;
  TRY(options_find(connection, text_slice(text, 0, split), &id));
  if (values[id].type) {
    return error_raise(connection, SQLITE_ERROR, "the option %s is given twice",
                       options_known[id].name);
  }
  values[id] = text_slice(text, split + 1, text.size);
  return SQLITE_OK;
}

int options_parse(Connection *connection, int count, const char *const *arguments,
                  TtlOptions *options) {
  TtlValue values[OPTIONS] = {0};
  *options = (TtlOptions){.declared = count > 0};
  for (int i = 0; i < count; i++) TRY(options_split_argument(connection, arguments[i], values));
  for (int id = 0; id < OPTIONS; id++) {
    if (values[id].type) TRY(options_apply(connection, options, id, values[id]));
  }
  if (!options->history_chosen) options->history = ttl_default_history(options);
  return ttl_validate_options(options) ? message_refuse_late_option(connection) : SQLITE_OK;
}
