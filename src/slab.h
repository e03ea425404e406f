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

#include "heap.h"

typedef uint32_t Handle; /* 0 is none */

typedef enum { SHELF_LIVE, SHELF_CLAIMS, SHELF_PAST, SHELVES } Shelf;

/* Sets of shelves. */
#define ON_LIVE (1U << SHELF_LIVE)
#define ON_CLAIMS (1U << SHELF_CLAIMS)
#define ON_PAST (1U << SHELF_PAST)
#define ON_ANY (ON_LIVE | ON_CLAIMS | ON_PAST)

#define PAGE_SLOTS 64U
#define SIZE_CLASSES 98

typedef struct {
  int64_t *dues; /* starts the page's block; the slots follow */
  int64_t *uses; /* only on SHELF_LIVE, and only while uses are tracked */
  uint64_t taken, active;
  int64_t least_due, least_use;
  uint32_t slot_size;
  uint32_t previous, next; /* among the pages of its class with room, or the unused ids */
  uint8_t slots, shelf, size_class;
} Page;

/* Empty when zeroed, apart from `host`. */
typedef struct {
  const TtlHost *host;
  Page *pages;
  uint32_t page_count, page_capacity, unused_ids;
  uint32_t with_room[SHELVES][SIZE_CLASSES];
  Heap by_due[SHELVES], by_use;
  bool tracks_use;
  size_t page_bytes, taken_bytes;
} Slab;

void slab_clear(Slab *slab);
size_t slab_memory(const Slab *slab);

/* 0 when out of memory. */
Handle slab_take(Slab *slab, Shelf shelf, size_t size);
void slab_give_back(Slab *slab, Handle handle);

/* Also changes the due of a slot that is already active. */
void slab_activate(Slab *slab, Handle handle, int64_t due);
void slab_deactivate(Slab *slab, Handle handle);
/* The next active slot after `handle`, which may be 0, on any of a set of shelves. */
Handle slab_next(const Slab *slab, unsigned shelves, Handle handle);

/* The slot with the least due, if that is before `time`. */
Handle slab_first_due(Slab *slab, Shelf shelf, int64_t time);
/* Counts dues before `time`; gives up, returning false, rather than look at over `max_pages`. */
bool slab_count_due(const Slab *slab, Shelf shelf, int64_t time, int max_pages, int64_t *count);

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
