/*
 * Where records live in memory: pages of up to 64 slots of one size, named by 32-bit handles.
 *
 * Pages are also the buckets of the expiry min-heap. Each slot has a due time, and the heap orders
 * pages by a lower bound on theirs, which is corrected only when the page comes to the top. So a
 * write seldom touches the heap, a renew never grows it, and it costs a key no memory. A second
 * heap does the same for times of use, which gives exact LRU with no list to keep.
 *
 * A slot is taken from slab_take() until slab_give_back(), and its bytes never move meanwhile.
 * Only while it is also active do the heaps and slab_next() see it.
 */
#ifndef TTL_SLAB_H
#define TTL_SLAB_H

#include "base/record.h"
#include "memory/heap.h"

typedef uint32_t Handle; /* 0 is none */

/* Each page belongs to one pool, and each pool has a heap of its own. */
typedef enum { POOL_CURRENT, POOL_CLAIMS, POOL_PAST, POOLS } Pool;

/* Sets of pools. */
#define IN_CURRENT (1U << POOL_CURRENT)
#define IN_CLAIMS (1U << POOL_CLAIMS)
#define IN_PAST (1U << POOL_PAST)

#define PAGE_SLOTS 64U
#define SIZE_CLASSES 98

typedef struct {
  int64_t *dues; /* starts the page's block; the slots follow */
  int64_t *uses; /* only in POOL_CURRENT, and only while uses are tracked */
  uint64_t taken, active;
  int64_t least_due, least_use;
  uint32_t slot_size;
  uint32_t previous, next; /* among the pages of its class with room, or the unused ids */
  uint8_t slots, pool, size_class;
} Page;

/* Empty when zeroed, apart from `host`. */
typedef struct {
  const TtlHost *host;
  Page *pages;
  uint32_t page_count, page_capacity, unused_ids;
  uint32_t with_room[POOLS][SIZE_CLASSES];
  Heap by_due[POOLS], by_use;
  bool tracks_use;
  size_t page_bytes, taken_bytes;
} Slab;

void slab_clear(Slab *slab);
size_t slab_memory(const Slab *slab);

/* 0 when out of memory. */
Handle slab_take(Slab *slab, Pool pool, size_t size);
void slab_give_back(Slab *slab, Handle handle);

/* Also changes the due of a slot that is already active. */
void slab_activate(Slab *slab, Handle handle, int64_t due);
void slab_deactivate(Slab *slab, Handle handle);
/* The next active slot after `handle`, which may be 0, in any of a set of pools. */
Handle slab_next(const Slab *slab, unsigned pools, Handle handle);

/* The slot with the least due, if that is before `time`. */
Handle slab_first_due(Slab *slab, Pool pool, int64_t time);
/* Counts dues before `time`; gives up, returning false, rather than look at over `max_pages`. */
bool slab_count_due(const Slab *slab, Pool pool, int64_t time, int max_pages, int64_t *count);

/* Slots that are already taken start with a time of use of 0. */
TtlStatus slab_track_use(Slab *slab);
void slab_set_use(Slab *slab, Handle handle, int64_t use);
Handle slab_least_used(Slab *slab);

/* Whether emptying sparse pages would return much memory. */
bool slab_is_sparse(const Slab *slab);
/* The active slots of the page, if it is sparse and they have somewhere else to go; it is then the
 * last page that slab_take() will choose. */
uint64_t slab_vacate(Slab *slab, uint32_t page);

bool slab_is_sound(const Slab *slab);

static inline Page *slab_page(const Slab *slab, Handle handle) {
  return &slab->pages[handle / PAGE_SLOTS];
}

static inline uint8_t *slab_bytes(const Slab *slab, Handle handle) {
  const Page *page = slab_page(slab, handle);
  return (uint8_t *)(page->dues + page->slots) + (size_t)(handle % PAGE_SLOTS) * page->slot_size;
}

static inline void slab_read(const Slab *slab, Handle handle, Record *record) {
  record_read((Slice){slab_bytes(slab, handle), slab_page(slab, handle)->slot_size}, record);
}

/* A small record spans up to three cache lines, which are best waited for together. */
static inline PREFETCHER void slab_prefetch(const Slab *slab, Handle handle) {
  const uint8_t *bytes = slab_bytes(slab, handle);
  uint32_t size = slab_page(slab, handle)->slot_size;
  __builtin_prefetch(bytes);
  __builtin_prefetch(bytes + size / 2);
  __builtin_prefetch(bytes + size - 1);
}

static inline int64_t slab_due(const Slab *slab, Handle handle) {
  return slab_page(slab, handle)->dues[handle % PAGE_SLOTS];
}

static inline int64_t slab_use(const Slab *slab, Handle handle) {
  const int64_t *uses = slab_page(slab, handle)->uses;
  return uses ? uses[handle % PAGE_SLOTS] : 0;
}

static inline unsigned lowest_slot(uint64_t slots) {
  return (unsigned)__builtin_ctzll(slots);
}

#endif
