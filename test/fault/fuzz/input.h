/* What the fuzzers share: taking choices from an input, and what must hold around each run. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include "../kit/sql.h"

typedef struct {
  const uint8_t *at, *end;
} Input;

/* Each fuzzer defines this. It dies on a finding, and closes the connections that it opens. */
void fuzz(Input *input);

static inline bool has_more(const Input *input) {
  return input->at < input->end;
}

/* An input that has run out gives zeros. */
static inline unsigned take_byte(Input *input) {
  return has_more(input) ? *input->at++ : 0;
}

#define TAKE_ONE_OF(input, array) ((array)[take_byte(input) % COUNT(array)])

/* Usually small, and otherwise within a few of a power of two or its negative. */
int64_t take_number(Input *input);

/* Runs SQL that may fail, though not for memory. With $FUZZ_TRACE set, prints it and its answer. */
Answer attempt(sqlite3 *db, const char *sql);

#endif
