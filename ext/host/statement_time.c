#include "host/statement_time.h"

int64_t sample_take(Sample *sample, const Connection *connection) {
  return sample->ms = connection_time_ms(connection);
}

/* SQLite does not say where a statement starts. But one that has written a row either ends, which
 * adds to the total of changes, or pauses on a row of its RETURNING clause. Counting those walks
 * all of the connection's statements, so it is done only where one could have paused. */
void sample_share(Sample *sample, const Connection *connection) {
  bool has_ended = !sample->is_held || sample->changes != connection_host_changes(connection);
  if (has_ended) sample->cannot_pause = false;
  if (has_ended ? sample->paused : !sample->cannot_pause) {
    Writers writers = connection_writers(connection);
    has_ended |= writers.paused != sample->paused;
    sample->paused = writers.paused;
    sample->cannot_pause = !writers.returning;
  }
  if (has_ended) sample_take(sample, connection);
}

void sample_hold(Sample *sample, const Connection *connection) {
  sample->is_held = true;
  sample->changes = connection_host_changes(connection);
}

void sample_let_go(Sample *sample) {
  sample->is_held = false;
}
