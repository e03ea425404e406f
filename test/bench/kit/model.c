#include "model.h"

#include "data.h"
#include "run.h"

#include <string.h>

#define ZIPF_EXPONENT 0.99

uint64_t request_word(const Request *request) {
  return request->version ? (uint64_t)request->version << 32 | request->key : 0;
}

uint32_t model_ttl(const Model *model, const Request *request) {
  return model->ttl + (uint32_t)(scramble(request_word(request)) % model->ttl);
}

static void add_keys(Model *model, size_t count) {
  model->versions = resize(model->versions, (model->keys + count) * sizeof *model->versions);
  memset(model->versions + model->keys, 0, count * sizeof *model->versions);
  model->keys += count;
}

static Request model_set(Model *model, uint32_t key) {
  model->versions[key] = ++model->now;
  return (Request){key, model->now, model->now, .is_set = true};
}

Request model_get(const Model *model, uint32_t key) {
  Request get = {key, model->now, .version = model->versions[key]};
  if (model->now - get.version >= model_ttl(model, &get)) get.version = 0;
  return get;
}

Plan model_plan(Model *model, Mix mix, size_t count) {
  Plan plan = {resize(NULL, count * sizeof(Request)), count};
  Zipf zipf = zipf_create(mix.spread == ZIPF ? model->keys : 0, ZIPF_EXPONENT);
  if (mix.spread == ASCENDING) add_keys(model, count);
  for (size_t i = 0; i < count; i++) {
    uint32_t key = (uint32_t)(mix.spread == ASCENDING ? model->keys - count + i
                              : mix.spread == ZIPF    ? zipf_draw(&zipf, &model->seed)
                                                      : random_below(&model->seed, model->keys));
    bool is_set = random_below(&model->seed, 100) < mix.percent_sets;
    plan.requests[i] = is_set ? model_set(model, key) : model_get(model, key);
  }
  zipf_destroy(&zipf);
  return plan;
}

Plan model_plan_fill(Model *model, size_t keys, size_t overwrites) {
  Plan plan = {resize(NULL, (keys + overwrites) * sizeof(Request)), keys + overwrites};
  add_keys(model, keys);
  for (size_t i = 0; i < plan.count; i++)
    plan.requests[i].key = (uint32_t)(i < keys ? i : random_below(&model->seed, keys));
  for (size_t i = 0; i < plan.count; i++) {
    Request *drawn = &plan.requests[i + random_below(&model->seed, plan.count - i)];
    uint32_t key = drawn->key;
    drawn->key = plan.requests[i].key;
    plan.requests[i] = model_set(model, key);
  }
  return plan;
}

void request_check(const Request *get, uint64_t word) {
  if (get->any_version ? word && (uint32_t)word == get->key : word == request_word(get)) return;
  fail("wrong answer: key %u at time %u gave version %u of key %u, not version %u (0 is a miss)",
       get->key, get->now, (uint32_t)(word >> 32), (uint32_t)word, get->version);
}
