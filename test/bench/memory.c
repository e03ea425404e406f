// Memory for each key, and with large values.
#include "sections.h"

enum { BYTES_A_KEY_LIMIT = 125, BULKY_LIMIT = 50000000 };

// What closing the connection frees, once its page cache is gone.
static double bytes_held(Cache *cache) {
  sqlite3_db_release_memory(cache->db);
  int64_t before = sqlite3_memory_used();
  cache_disconnect(cache);
  int64_t bytes = before - sqlite3_memory_used();
  cache_connect(cache);
  return (double)bytes;
}

static void measure_bulky_values(void) {
  size_t bulky = scaled(10000);
  Pair pair = pair_create((Layout){.bulky_keys = bulky}, bulky + SMALL);
  Text values = text_of("%s values of %s", amount(bulky).text, figure(BULKY_BYTES, BYTES).text);
  Score held = {bytes_held(pair.ours), bytes_held(pair.plain)};
  report((Row){held, BYTES, .limit = BULKY_LIMIT}, "memory after writing %s", values.text);

  Query scan = {.ours = "SELECT key, value FROM cache", .plain = "SELECT key, value FROM cache"};
  report((Row){query_peak_memory(pair, scan), BYTES, .limit = BULKY_LIMIT},
         "peak memory of reading them all");
  pair_report_visits(pair, (Mix){.first = bulky, .span = SMALL}, 0.1, "small keys among them");
  pair_destroy(pair);
}

static void run(void) {
  Score score = {cache_bytes_a_key(OURS), cache_bytes_a_key(PLAIN)};
  report((Row){score, BYTES, .limit = BYTES_A_KEY_LIMIT}, "memory for each key, temp, %s keys",
         amount(LARGE).text);
  measure_bulky_values();
}

const Section MEMORY_SECTION = {
    "memory",
    "Memory and large values",
    "Memory is what `sqlite3_memory_used` reports. A key and its value take 80 bytes themselves.",
    run,
};
