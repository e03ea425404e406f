#include "model.h"

#include "data.h"
#include "run.h"

#include <stdlib.h>
#include <string.h>

static void cover_keys(Model *model, size_t keys) {
  if (keys <= model->keys) return;
  model->set_at = resize(model->set_at, keys * sizeof *model->set_at);
  memset(model->set_at + model->keys, 0, (keys - model->keys) * sizeof *model->set_at);
  model->keys = keys;
}

// The value and the ttl follow from the key and the time, so the model need not store them.
static Request set_at(const Model *model, uint32_t key, int64_t now) {
  uint64_t word = scramble((uint64_t)now << 32 | key);
  int64_t ttl = model->ttl + (int64_t)(word % (uint64_t)model->ttl);
  return (Request){.word = word | 1, .now = now, .ttl = ttl, .key = key, .is_set = true};
}

static Request model_set(Model *model, uint32_t key) {
  model->set_at[key] = (uint32_t)++model->now;
  return set_at(model, key, model->now);
}

Request model_get(const Model *model, uint32_t key) {
  Request last = set_at(model, key, model->set_at[key]);
  bool live = last.now && model->now < last.now + last.ttl;
  return (Request){.word = live ? last.word : 0, .now = model->now, .key = key};
}

Plan model_plan(Model *model, Mix mix) {
  size_t count = mix.sets + mix.gets;
  Plan plan = {resize(NULL, count * sizeof(Request)), count};
  if (mix.new_keys) {
    mix.first = model->keys;
    mix.span = count;
  }
  if (!mix.span) mix.span = model->keys;
  cover_keys(model, mix.first + mix.span);

  Zipf zipf = zipf_create(mix.zipf > 0 ? mix.span : 0, mix.zipf);
  for (size_t i = 0; i < count; i++) {
    size_t offset = mix.new_keys ? i
                    : zipf.count ? zipf_draw(&zipf, &model->seed)
                                 : random_below(&model->seed, mix.span);
    uint32_t key = (uint32_t)(mix.first + offset);
    bool is_set = random_below(&model->seed, count - i) < mix.sets;
    mix.sets -= is_set;
    plan.requests[i] = is_set ? model_set(model, key) : model_get(model, key);
  }
  zipf_destroy(&zipf);
  return plan;
}

void model_check(const Request *get, uint64_t word) {
  if (word != get->word)
    fail("wrong answer: key %u at time %lld gave value %llx, not %llx (0 is a miss)", get->key,
         (long long)get->now, (unsigned long long)word, (unsigned long long)get->word);
}

void model_destroy(Model *model) {
  free(model->set_at);
}
