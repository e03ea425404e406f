#include "sample.h"

int64_t sample_take(Sample *sample, const Connection *connection) {
  return sample->ms = connection_time_ms(connection);
}

/* SQLite does not say where a statement starts. But one that has written a row adds to the total of
 * changes when it ends, so while only we add to that, it is the same statement. */
void sample_share(Sample *sample, const Connection *connection) {
  if (!sample->is_held || sample->changes != connection_host_changes(connection))
    sample_take(sample, connection);
}

void sample_hold(Sample *sample, const Connection *connection) {
  sample->is_held = true;
  sample->changes = connection_host_changes(connection);
}

void sample_let_go(Sample *sample) {
  sample->is_held = false;
}
