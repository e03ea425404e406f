// Plans sets and gets before the timer starts, and knows what each get must return. Each side has a
// model of its own, so a fast side can do more work than a slow one and still be checked.
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The clock ticks once for each set, so no run outlasts a ttl of this many ticks, or seconds.
enum { LONG_TTL = 100000000 };

typedef struct {
  uint32_t key, now;
  uint32_t version; // The time of the set whose value this writes or expects. 0 is a miss.
  bool is_set;
  bool any_version; // Another process writes this key, so a get may find any of its values.
} Request;

typedef struct {
  Request *requests; // The caller frees them.
  size_t count;
} Plan;

typedef enum {
  UNIFORM,
  ZIPF,      // The exponent is 0.99.
  ASCENDING, // Every key is new, and sorts after the last.
} Spread;

typedef struct {
  Spread spread;
  size_t percent_sets;
} Mix;

typedef struct {
  uint32_t ttl; // Each set has a ttl from this to twice this.
  uint32_t now;
  uint64_t seed;
  size_t keys;
  uint32_t *versions; // For each key, the time of its last set. The model's owner frees them.
} Model;

// After planning, the model stands as if the plan had been carried out.
Plan model_plan(Model *model, Mix mix, size_t count);

// Plans a set of each key of an empty model and some further sets, all in random order.
Plan model_plan_fill(Model *model, size_t keys, size_t overwrites);

// Plans a get of the key at the present.
Request model_get(const Model *model, uint32_t key);

// The value's word and the ttl follow from the key and the version, so the model need not keep
// them.
uint64_t request_word(const Request *request);
uint32_t model_ttl(const Model *model, const Request *request);

// Fails the run unless the get expects the value with this word, or with 0 a miss.
void request_check(const Request *get, uint64_t word);

#endif
