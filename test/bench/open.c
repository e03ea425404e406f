// A connection for each request.
#include "sections.h"

static void visit_full_store(void) {
  Text limit = text_of("max_keys=%zu", LARGE);
  Pair pair = pair_create((Layout){.options = limit.text}, LARGE);
  pair_report_visits(pair, (Mix){.new_keys = true}, 0.1,
                     text_of("full at `max_keys`, %s keys", amount(LARGE).text).text);
  cache_check_count(pair.ours, LARGE);
  pair_destroy(pair);
}

static void run(void) {
  Pair small = pair_create_aged((Layout){.place = IN_FILE}, SMALL);
  pair_report_visits(small, (Mix){0}, 0.2, text_of("%s keys", amount(SMALL).text).text);
  pair_destroy(small);
  pair_report_visits(shared_pair(), (Mix){0}, 0.1, text_of("%s keys", amount(LARGE).text).text);
  visit_full_store();
}

const Section OPEN_SECTION = {
    "open",
    "A connection for each request",
    "Open, load the extension (the plain table does not), prepare, run and close. Another\n"
    "connection of the process stays open, as in a server, so closing does not checkpoint. In\n"
    "the full store every set is of a new key and evicts one; its peer has no limit to keep.",
    run,
};
