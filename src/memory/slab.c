/* Allocating slots in pages, and finding the slot that is due first or was used least. */
#include "memory/slab.h"

#include "base/bytes.h"

#define PAGE_BYTES 8192U
#define LARGEST_SHARED_SLOT 4096U /* anything larger has a page to itself, in class 0 */
#define MAX_PAGES (UINT32_MAX / PAGE_SLOTS)
#define TOLERATED_WASTE ((size_t)256 << 10)

/* Sizes step by 4 up to 256, and then by an eighth of a power of two. */
static uint8_t size_class(size_t size, uint32_t *slot_size) {
  uint32_t last = (uint32_t)size - 1;
  unsigned shift = size <= 256 ? 2 : 28 - (unsigned)__builtin_clz(last);
  *slot_size = size > LARGEST_SHARED_SLOT ? (uint32_t)size : ((last >> shift) + 1) << shift;
  if (size > LARGEST_SHARED_SLOT) return 0;
  return (uint8_t)(size <= 256 ? 1 + (last >> 2) : 17 + 8 * shift + (last >> shift));
}

static size_t page_bytes(const Page *page) {
  return page->slots * (sizeof *page->dues + page->slot_size);
}

static bool page_is_full(const Page *page) {
  return page->taken == UINT64_MAX >> (PAGE_SLOTS - page->slots);
}

/* The pages of a class that have room form a ring, entered at the one to fill first. */
static void join_ring(Slab *slab, uint32_t id) {
  Page *page = &slab->pages[id];
  uint32_t *first = &slab->with_room[page->pool][page->size_class];
  page->next = *first ? *first : id;
  page->previous = *first ? slab->pages[*first].previous : id;
  slab->pages[page->previous].next = slab->pages[page->next].previous = id;
  *first = id;
}

static void leave_ring(Slab *slab, uint32_t id) {
  const Page *page = &slab->pages[id];
  uint32_t *first = &slab->with_room[page->pool][page->size_class];
  slab->pages[page->previous].next = page->next;
  slab->pages[page->next].previous = page->previous;
  if (*first == id) *first = page->next == id ? 0 : page->next;
}

static TtlStatus reserve_page(Slab *slab, Pool pool) {
  if (!slab->unused_ids && slab->page_count + 1 >= slab->page_capacity) {
    uint32_t capacity = slab->page_capacity + slab->page_capacity / 4 + 16;
    if (capacity > MAX_PAGES) return TTL_NO_MEMORY;
    Page *pages = slab->host->resize(slab->pages, capacity * sizeof *pages);
    if (!pages) return TTL_NO_MEMORY;
    slab->pages = pages;
    slab->page_capacity = capacity;
  }
  return heap_reserve(&slab->by_due[pool], slab->host, slab->page_capacity);
}

static TtlStatus track_page(Slab *slab, uint32_t id) {
  Page *page = &slab->pages[id];
  TRY(heap_reserve(&slab->by_use, slab->host, slab->page_capacity));
  page->uses = allocate_zeroed(slab->host, page->slots * sizeof *page->uses);
  if (!page->uses) return TTL_NO_MEMORY;
  slab->page_bytes += page->slots * sizeof *page->uses;
  page->least_use = page->taken ? 0 : INT64_MAX;
  heap_push(&slab->by_use, id, page->least_use);
  return TTL_OK;
}

static void close_page(Slab *slab, uint32_t id) {
  Page *page = &slab->pages[id];
  leave_ring(slab, id);
  heap_remove(&slab->by_due[page->pool], id);
  if (page->uses) heap_remove(&slab->by_use, id);
  slab->page_bytes -= page_bytes(page) + (page->uses ? page->slots * sizeof *page->uses : 0);
  slab->host->release(page->dues);
  slab->host->release(page->uses);
  *page = (Page){.next = slab->unused_ids};
  slab->unused_ids = id;
}

static uint32_t open_page(Slab *slab, Pool pool, uint8_t class, uint32_t slot_size) {
  if (reserve_page(slab, pool)) return 0;
  uint32_t slots = class ? PAGE_BYTES / slot_size : 1;
  Page page = {.least_due = INT64_MAX,
               .slot_size = slot_size,
               .slots = (uint8_t)(slots < PAGE_SLOTS ? slots : PAGE_SLOTS),
               .pool = (uint8_t)pool,
               .size_class = class};
  page.dues = slab->host->resize(NULL, page_bytes(&page));
  if (!page.dues) return 0;

  uint32_t id = slab->unused_ids ? slab->unused_ids : ++slab->page_count;
  if (slab->unused_ids) slab->unused_ids = slab->pages[id].next;
  slab->pages[id] = page;
  slab->page_bytes += page_bytes(&page);
  join_ring(slab, id);
  heap_push(&slab->by_due[pool], id, page.least_due);
  if (slab->tracks_use && pool == POOL_CURRENT && track_page(slab, id)) {
    close_page(slab, id);
    return 0;
  }
  return id;
}

void slab_clear(Slab *slab) {
  const TtlHost *host = slab->host;
  for (uint32_t id = 1; id <= slab->page_count; id++) {
    host->release(slab->pages[id].dues);
    host->release(slab->pages[id].uses);
  }
  host->release(slab->pages);
  for (int pool = 0; pool < POOLS; pool++) heap_free(&slab->by_due[pool], host);
  heap_free(&slab->by_use, host);
  *slab = (Slab){.host = host, .tracks_use = slab->tracks_use};
}

size_t slab_memory(const Slab *slab) {
  size_t heap_ids = slab->by_use.capacity;
  for (int pool = 0; pool < POOLS; pool++) heap_ids += slab->by_due[pool].capacity;
  return slab->page_bytes + slab->page_capacity * sizeof(Page) +
         heap_ids * (sizeof(HeapNode) + sizeof(uint32_t));
}

Handle slab_take(Slab *slab, Pool pool, size_t size) {
  uint32_t slot_size;
  uint8_t class = size_class(size, &slot_size);
  uint32_t id = slab->with_room[pool][class];
  if (!id) id = open_page(slab, pool, class, slot_size);
  if (!id) return 0;
  Page *page = &slab->pages[id];
  unsigned slot = lowest_slot(~page->taken);
  page->taken |= UINT64_C(1) << slot;
  slab->taken_bytes += slot_size;
  if (page_is_full(page)) leave_ring(slab, id);
  return id * PAGE_SLOTS + slot;
}

void slab_give_back(Slab *slab, Handle handle) {
  Page *page = slab_page(slab, handle);
  TTL_ASSERT((page->taken & ~page->active) >> handle % PAGE_SLOTS & 1);
  if (page_is_full(page)) join_ring(slab, handle / PAGE_SLOTS);
  page->taken &= ~(UINT64_C(1) << handle % PAGE_SLOTS);
  slab->taken_bytes -= page->slot_size;
  if (!page->taken) close_page(slab, handle / PAGE_SLOTS);
}

static void lower_bound_to(Heap *heap, Handle handle, int64_t *bound, int64_t rank) {
  if (rank >= *bound) return;
  *bound = rank;
  heap_change(heap, handle / PAGE_SLOTS, rank);
}

void slab_activate(Slab *slab, Handle handle, int64_t due) {
  Page *page = slab_page(slab, handle);
  TTL_ASSERT(page->taken >> handle % PAGE_SLOTS & 1);
  page->active |= UINT64_C(1) << handle % PAGE_SLOTS;
  page->dues[handle % PAGE_SLOTS] = due;
  lower_bound_to(&slab->by_due[page->pool], handle, &page->least_due, due);
  if (page->uses) slab_set_use(slab, handle, slab_use(slab, handle));
}

void slab_deactivate(Slab *slab, Handle handle) {
  slab_page(slab, handle)->active &= ~(UINT64_C(1) << handle % PAGE_SLOTS);
}

Handle slab_next(const Slab *slab, unsigned pools, Handle handle) {
  uint64_t wanted = handle ? ~UINT64_C(1) << handle % PAGE_SLOTS : UINT64_MAX;
  for (uint32_t id = handle ? handle / PAGE_SLOTS : 1; id <= slab->page_count; id++) {
    uint64_t slots = slab->pages[id].active & wanted;
    if (slots && pools >> slab->pages[id].pool & 1) return id * PAGE_SLOTS + lowest_slot(slots);
    wanted = UINT64_MAX;
  }
  return 0;
}

/* Corrects the bounds of pages at the top of a heap until one proves exact. */
static Handle least_slot(Slab *slab, Heap *heap, int64_t below) {
  bool by_use = heap == &slab->by_use;
  while (heap->size && heap->nodes[0].rank < below) {
    uint32_t id = heap->nodes[0].id;
    Page *page = &slab->pages[id];
    const int64_t *ranks = by_use ? page->uses : page->dues;
    int64_t *bound = by_use ? &page->least_use : &page->least_due;
    int64_t least = INT64_MAX;
    for (uint64_t slots = page->active; slots; slots &= slots - 1) {
      int64_t rank = ranks[lowest_slot(slots)];
      if (rank == *bound) return id * PAGE_SLOTS + lowest_slot(slots);
      least = min64(least, rank);
    }
    *bound = least;
    heap_change(heap, id, least);
  }
  return 0;
}

Handle slab_first_due(Slab *slab, Pool pool, int64_t time) {
  return least_slot(slab, &slab->by_due[pool], time);
}

Handle slab_least_used(Slab *slab) {
  return least_slot(slab, &slab->by_use, INT64_MAX);
}

static void count_below(const Slab *slab, const Heap *heap, uint32_t at, int64_t time,
                        int *pages_left, int64_t *count) {
  if (at >= heap->size || heap->nodes[at].rank >= time || --*pages_left < 0) return;
  const Page *page = &slab->pages[heap->nodes[at].id];
  for (uint64_t slots = page->active; slots; slots &= slots - 1) {
    *count += page->dues[lowest_slot(slots)] < time;
  }
  for (uint32_t child = 1; child <= HEAP_ARITY; child++) {
    count_below(slab, heap, HEAP_ARITY * at + child, time, pages_left, count);
  }
}

bool slab_count_due(const Slab *slab, Pool pool, int64_t time, int max_pages, int64_t *count) {
  *count = 0;
  count_below(slab, &slab->by_due[pool], 0, time, &max_pages, count);
  return max_pages >= 0;
}

TtlStatus slab_track_use(Slab *slab) {
  for (uint32_t id = 1; id <= slab->page_count; id++) {
    const Page *page = &slab->pages[id];
    if (page->taken && page->pool == POOL_CURRENT && !page->uses) TRY(track_page(slab, id));
  }
  slab->tracks_use = true;
  return TTL_OK;
}

void slab_set_use(Slab *slab, Handle handle, int64_t use) {
  Page *page = slab_page(slab, handle);
  if (!page->uses) return;
  page->uses[handle % PAGE_SLOTS] = use;
  lower_bound_to(&slab->by_use, handle, &page->least_use, use);
}

bool slab_is_sparse(const Slab *slab) {
  return slab->page_bytes > 2 * slab->taken_bytes + TOLERATED_WASTE;
}

uint64_t slab_vacate(Slab *slab, uint32_t id) {
  const Page *page = &slab->pages[id];
  bool sparse = page->taken && 2 * __builtin_popcountll(page->taken) < page->slots;
  if (!sparse || page->next == id) return 0;
  leave_ring(slab, id);
  join_ring(slab, id);
  slab->with_room[page->pool][page->size_class] = page->next;
  return page->active;
}

bool slab_is_sound(const Slab *slab) {
  bool sound = heap_is_sound(&slab->by_use);
  for (int pool = 0; pool < POOLS; pool++) {
    const Heap *heap = &slab->by_due[pool];
    sound &= heap_is_sound(heap);
    for (Handle at = 0; (at = slab_next(slab, 1U << pool, at));) {
      const Page *page = slab_page(slab, at);
      sound &= !(page->active & ~page->taken) & (page->least_use <= slab_use(slab, at));
      sound &= heap->nodes[heap->places[at / PAGE_SLOTS]].rank <= slab_due(slab, at);
    }
  }
  return sound;
}
