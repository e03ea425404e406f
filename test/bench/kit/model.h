// Plans sets and gets before the timer starts, and knows what each get must return. Each side has a
// model of its own, so a fast side can do more work than a slow one and still be checked.
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The default lowest ttl, in ticks. The clock ticks once for each set, so no run outlasts it.
enum { LONG_TTL = 100000000 };

typedef struct {
  uint64_t word; // Of the value to set or to expect; 0 is a miss.
  int64_t now, ttl;
  uint32_t key;
  bool is_set;
} Request;

// By default, keys are drawn uniformly from all those that the model has.
typedef struct {
  size_t sets, gets;
  size_t first, span; // With a span, keys come from first to first + span - 1.
  double zipf;        // The exponent, if keys follow Zipf's law.
  bool new_keys;      // Every key is new, and sorts after the last.
} Mix;

typedef struct {
  Request *requests; // The caller frees them.
  size_t count;
} Plan;

typedef struct {
  int64_t ttl; // Each set draws its ttl from ttl to 2 * ttl - 1.
  int64_t now;
  uint64_t seed;
  size_t keys;
  uint32_t *set_at; // For each key, the time of its last set, or 0.
} Model;

// The model then stands as if the plan had been carried out.
Plan model_plan(Model *model, Mix mix);

// A get of the key at the present.
Request model_get(const Model *model, uint32_t key);

// Fails the run unless the word is the one that a get expects.
void model_check(const Request *get, uint64_t word);

void model_destroy(Model *model);

#endif
