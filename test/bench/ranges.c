// Queries whose cost should follow the rows that they return.
#include "sections.h"

#include <string.h>

typedef struct {
  const char *label, *columns;
  const char *filter, *plain_filter; // The second is for where plain SQL needs other words.
} Range;

// Rows with equal deadlines may come in any order, so the last query selects nothing that tells
// them apart.
static const Range RANGES[] = {
    {"key range, 16 rows", "key, value", .filter = "AND key >= ?3 AND key < rtrim(?3, '*') || 'g'"},
    {"`key GLOB 'prefix*'`, 16 rows", "key, value", "AND key GLOB ?3",
     "AND key >= rtrim(?3, '*') AND key < rtrim(?3, '*') || 'g'"},
    {"`ORDER BY key LIMIT 20`", "key, value", .filter = "AND key >= ?1 ORDER BY key LIMIT 20"},
    {"`expires <= ?`, about 100 rows", "key, value",
     .filter = "AND expires <= (SELECT deadline FROM hundredth)"},
    {"`ORDER BY expires LIMIT 20`", "expires, length(value)",
     .filter = "ORDER BY expires LIMIT 20"},
    {0},
};

static void measure(Pair pair, const Range *range) {
  // In a key range the unary plus keeps the planner from choosing the index on the deadline.
  const char *plain_filter = range->plain_filter ? range->plain_filter : range->filter;
  const char *live = strstr(plain_filter, "key") ? "+expires > ?2" : "expires > ?2";
  Text ours = text_of("SELECT %s FROM cache WHERE now = ?2 %s", range->columns, range->filter);
  Text plain = text_of("SELECT %s FROM cache WHERE %s %s", range->columns, live, plain_filter);
  Query query = {.ours = ours.text, .plain = plain.text, .calls = scaled(2000)};
  report((Row){.score = race_query(pair, query)}, "%s, of %s", range->label, amount(LARGE).text);
}

static void run(void) {
  Pair pair = pair_create((Layout){.place = IN_FILE}, LARGE);
  int64_t deadline =
      sql_integer(pair.plain->db, "SELECT expires FROM cache ORDER BY expires LIMIT 1 OFFSET 99");
  const char *hundredth = "CREATE TEMP TABLE hundredth AS SELECT ?1 AS deadline";
  sql_exec_with(pair.ours->db, hundredth, deadline);
  sql_exec_with(pair.plain->db, hundredth, deadline);
  for (const Range *range = RANGES; range->label; range++) measure(pair, range);
  pair_destroy(pair);
}

const Section RANGES_SECTION = {
    "ranges",
    "Ranges and order",
    "In a file, on a connection that has loaded the store and built the order that it needs.",
    run,
};
