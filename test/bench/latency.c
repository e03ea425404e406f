// The slowest writes: while a store grows, after a mass expiry, and during compaction.
#include "sections.h"

enum { SLICES = 10 };

// The kindest clean-up for a plain table's latency: a little with every write.
#define PLAIN_CLEAN_UP_A_LITTLE                                                                    \
  "DELETE FROM cache WHERE expires = (SELECT min(expires) FROM cache WHERE expires <= ?2)"

typedef struct {
  Drill drill;     // For the whole run.
  size_t multiple; // Of the sets, for the store.
  double worst_goal;
} Trial;

static void report_quantiles(Samples times[SIDES], double worst_goal, const char *subject) {
  static const struct {
    const char *name;
    double fraction;
  } QUANTILES[] = {{"median", 0.5}, {"p99", 0.99}, {"p99.9", 0.999}, {"worst", 1}};
  for (size_t i = 0; i < sizeof QUANTILES / sizeof *QUANTILES; i++) {
    double fraction = QUANTILES[i].fraction;
    Score score = {samples_quantile(&times[OURS], fraction),
                   samples_quantile(&times[PLAIN], fraction)};
    report((Row){score, .goal = fraction == 1 ? worst_goal : 0}, "%s: %s", subject,
           QUANTILES[i].name);
  }
}

static void measure(Pair pair, Trial trial, const char *subject) {
  Samples times[SIDES] = {0};
  for (int slice = 0; slice < SLICES; slice++) {
    progress("%s: %d%%", subject, slice * 100 / SLICES);
    for (Side side = 0; side < SIDES; side++) {
      Drill drill = trial.drill;
      drill.cache = side == OURS ? pair.ours : pair.plain;
      drill.latencies = &times[side];
      drill.mix.sets = drill.mix.sets / SLICES * (side == OURS ? trial.multiple : 1);
      drill_run(drill);
    }
  }
  report_quantiles(times, trial.worst_goal, subject);
  for (Side side = 0; side < SIDES; side++) samples_destroy(&times[side]);
}

// Keys come from so wide a range that nearly all are new.
static void grow(Place place, size_t sets) {
  Pair pair = pair_create((Layout){.place = place}, 0);
  Trial trial = {.drill.mix = {.sets = sets, .span = 20 * sets}, .multiple = 1};
  measure(pair, trial,
          text_of("growing by %s sets, %s", amount(sets).text, place_name(place)).text);
  pair_destroy(pair);
}

static void expire_all(Place place, size_t sets) {
  Pair pair = pair_create((Layout){.place = place}, LARGE);
  pair.ours->model.now += 3 * LONG_TTL;
  pair.plain->model.now += 3 * LONG_TTL;
  Drill drill = {.mix.sets = sets, .batch = 1, .clean_up = PLAIN_CLEAN_UP_A_LITTLE};
  measure(pair, (Trial){drill, .multiple = 1},
          text_of("set after %s keys expire, %s", amount(LARGE).text, place_name(place)).text);
  pair_destroy(pair);
}

static void compact(void) {
  Pair pair = shared_pair();
  Text keys = amount(LARGE);
  measure(pair, (Trial){.drill.mix.sets = scaled(50000), .multiple = 1},
          text_of("overwrite, file, %s keys", keys.text).text);
  measure(pair, (Trial){{.mix.sets = scaled(100000), .batch = BATCH}, 15, .worst_goal = 1},
          text_of("commit of %d overwrites, file, %s keys", BATCH, keys.text).text);
  Score bytes = {cache_file_bytes(pair.ours), cache_file_bytes(pair.plain)};
  report((Row){bytes, BYTES, .goal = 0.5}, "file size after those overwrites");
}

static void run(void) {
  grow(IN_TEMP, scaled(1100000));
  grow(IN_FILE, scaled(60000));
  expire_all(IN_TEMP, scaled(100000));
  expire_all(IN_FILE, scaled(20000));
  compact();
}

const Section LATENCY_SECTION = {
    "latency",
    "Latency and file size",
    "Every write is timed, and commits by itself unless the row says otherwise. After the mass\n"
    "expiry the plain table deletes its oldest expired row with each set. The store makes 15\n"
    "times as many large commits as the table, so that it goes through every kind of compaction.",
    run,
};
