/* A min-heap of small integer ids, each of which can be found again to change or remove it. */
#ifndef TTL_HEAP_H
#define TTL_HEAP_H

#include "base/types.h"

typedef struct {
  int64_t rank;
  uint32_t id;
} HeapNode;

#define HEAP_ARITY 4

/* Empty when zeroed. The children of node i start at HEAP_ARITY * i + 1. */
typedef struct {
  HeapNode *nodes;
  uint32_t *places; /* by id */
  uint32_t size, capacity;
} Heap;

/* Makes room for all ids below `ids`, so that nothing else can fail. */
TtlStatus heap_reserve(Heap *heap, const TtlHost *host, uint32_t ids);
void heap_free(Heap *heap, const TtlHost *host);

void heap_push(Heap *heap, uint32_t id, int64_t rank);
void heap_change(Heap *heap, uint32_t id, int64_t rank);
void heap_remove(Heap *heap, uint32_t id);
bool heap_is_sound(const Heap *heap);

#endif
