/* A four-way min-heap that records where each id is. */
#include "memory/heap.h"

TtlStatus heap_reserve(Heap *heap, const TtlHost *host, uint32_t ids) {
  if (ids <= heap->capacity) return TTL_OK;
  HeapNode *nodes = host->resize(heap->nodes, ids * sizeof *nodes);
  if (!nodes) return TTL_NO_MEMORY;
  heap->nodes = nodes;
  uint32_t *places = host->resize(heap->places, ids * sizeof *places);
  if (!places) return TTL_NO_MEMORY;
  heap->places = places;
  heap->capacity = ids;
  return TTL_OK;
}

void heap_free(Heap *heap, const TtlHost *host) {
  host->release(heap->nodes);
  host->release(heap->places);
  *heap = (Heap){0};
}

static void heap_place(Heap *heap, uint32_t at, HeapNode node) {
  heap->nodes[at] = node;
  heap->places[node.id] = at;
}

/* Puts `node` where it belongs, starting from the hole at `at`. */
static void heap_sift(Heap *heap, uint32_t at, HeapNode node) {
  while (at && heap->nodes[(at - 1) / HEAP_ARITY].rank > node.rank) {
    heap_place(heap, at, heap->nodes[(at - 1) / HEAP_ARITY]);
    at = (at - 1) / HEAP_ARITY;
  }
  for (uint32_t first; (first = HEAP_ARITY * at + 1) < heap->size;) {
    uint32_t least = first;
    for (uint32_t child = first + 1; child < first + HEAP_ARITY && child < heap->size; child++) {
      if (heap->nodes[child].rank < heap->nodes[least].rank) least = child;
    }
    if (heap->nodes[least].rank >= node.rank) break;
    heap_place(heap, at, heap->nodes[least]);
    at = least;
  }
  heap_place(heap, at, node);
}

void heap_push(Heap *heap, uint32_t id, int64_t rank) {
  TTL_ASSERT(id < heap->capacity && heap->size < heap->capacity);
  heap->size++;
  heap_sift(heap, heap->size - 1, (HeapNode){rank, id});
}

void heap_change(Heap *heap, uint32_t id, int64_t rank) {
  heap_sift(heap, heap->places[id], (HeapNode){rank, id});
}

void heap_remove(Heap *heap, uint32_t id) {
  HeapNode last = heap->nodes[--heap->size];
  if (last.id != id) heap_sift(heap, heap->places[id], last);
}

bool heap_is_sound(const Heap *heap) {
  bool sound = true;
  for (uint32_t at = 0; at < heap->size; at++) {
    sound &= heap->places[heap->nodes[at].id] == at;
    sound &= heap->nodes[at ? (at - 1) / HEAP_ARITY : 0].rank <= heap->nodes[at].rank;
  }
  return sound;
}
