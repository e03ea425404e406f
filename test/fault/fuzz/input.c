#include "input.h"

/* No input is large enough to need this much, whatever lengths it claims. */
#define HEAP_LIMIT (64 << 20)

int64_t take_number(Input *input) {
  unsigned first = take_byte(input);
  if (first < 192) return first;
  unsigned second = take_byte(input);
  uint64_t near = (UINT64_C(1) << (first - 192)) + second % 8 - 4;
  return (int64_t)(second & 8 ? 0 - near : near);
}

Answer attempt(sqlite3 *db, const char *sql) {
  bool traced = getenv("FUZZ_TRACE");
  if (traced) fprintf(stderr, "%s; -- on %p\n", sql, (void *)db);
  Answer answer = answer_to(db, sql);
  if (traced && *answer.text) fprintf(stderr, "-- %s\n", answer.text);
  if (answer.code == SQLITE_NOMEM) die("out of memory in: %s", sql);
  return answer;
}

/* libFuzzer counts coverage only in libraries that are loaded before it starts. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  sqlite3_hard_heap_limit64(HEAP_LIMIT);
  use_library("tiny");
  close_database(open_database(":memory:"));
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int64_t memory = sqlite3_memory_used();
  seed_sqlite(1);
  fuzz(&(Input){data, data + size});
  if (sqlite3_memory_used() != memory) die("%lld bytes leaked", sqlite3_memory_used() - memory);
  return 0;
}
