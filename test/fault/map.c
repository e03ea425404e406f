/*
 * The ordered map by itself, over rows in an array. Two maps take turns at seeded random calls, and
 * each answer is compared with a sorted array of every key that they might have.
 */
#include "kit/fixture.h"
#include "lsm/cursor.h"
#include "lsm/log.h"
#include "lsm/repair.h"

#define KEYS 400
#define LONGEST 700
#define CURSORS 3
#define STEPS 1500

static uint64_t chance;
static unsigned seed;
static int step;

static unsigned draw(size_t bound) {
  return random_below(&chance, (unsigned)bound);
}

static void require(bool condition, const char *what) {
  if (!condition) die("seed %u, step %d: %s", seed, step, what);
}

/* ---- The host ---- */

static void *resize(void *block, size_t size) {
  return sqlite3_realloc64(block, size);
}

static void randomize(void *bytes, size_t size) {
  while (size--) ((uint8_t *)bytes)[size] = (uint8_t)draw(256);
}

static size_t headroom(void) {
  return SIZE_MAX;
}

static const TtlHost host = {resize, sqlite3_free, randomize, headroom};

/* All that a rollback puts back. A key's stamp says which write gave its value, or is 0. */
typedef struct {
  TtlRow rows[8 * KEYS];
  size_t row_count;
  unsigned stamps[KEYS];
} Database;

static Database now, saved;

static size_t rows_before(int64_t id) {
  size_t at = 0;
  for (size_t end = now.row_count; at < end;) {
    size_t middle = (at + end) / 2;
    *(now.rows[middle].id < id ? &at : &end) = middle + (now.rows[middle].id < id);
  }
  return at;
}

static TtlStatus read_rows(void *unused, int64_t first, int64_t last, TtlRowVisitor *visit,
                           void *state) {
  (void)unused;
  for (size_t at = rows_before(first); at < now.row_count && now.rows[at].id <= last; at++)
    TRY(visit(state, &now.rows[at]));
  return TTL_OK;
}

static TtlStatus erase_rows(void *unused, int64_t first, int64_t last) {
  (void)unused;
  size_t start = rows_before(first), end = start;
  while (end < now.row_count && now.rows[end].id <= last) free((void *)now.rows[end++].body);
  memmove(now.rows + start, now.rows + end, (now.row_count - end) * sizeof(TtlRow));
  now.row_count -= end - start;
  return TTL_OK;
}

static TtlRow copy_of(TtlRow row) {
  row.body = memcpy(malloc(row.size), row.body, row.size);
  return row;
}

static TtlStatus put_row(void *unused, const TtlRow *row) {
  require(!row->appends || now.rows[now.row_count - 1].id == row->id - 1, "a row does not append");
  require(now.row_count < COUNT(now.rows), "the rows pile up");
  erase_rows(unused, row->id, row->id);
  size_t at = rows_before(row->id);
  memmove(now.rows + at + 1, now.rows + at, (now.row_count++ - at) * sizeof *row);
  now.rows[at] = copy_of(*row);
  return TTL_OK;
}

static void copy_state(Database *to, const Database *from) {
  while (to->row_count) free((void *)to->rows[--to->row_count].body);
  *to = *from;
  for (size_t i = 0; i < to->row_count; i++) to->rows[i] = copy_of(to->rows[i]);
}

/* ---- Keys and values ---- */

typedef struct {
  uint8_t bytes[LONGEST + 8];
  size_t size;
} Key;

static Key keys[KEYS]; /* sorted */
static unsigned last_stamp;

static Slice key_at(size_t index) {
  return (Slice){keys[index].bytes, keys[index].size};
}

static int compare_slices(Slice a, Slice b) {
  int order = memcmp(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

static int compare_keys(const void *a, const void *b) {
  const Key *x = a, *y = b;
  return compare_slices((Slice){x->bytes, x->size}, (Slice){y->bytes, y->size});
}

static size_t keys_before(Slice key) {
  size_t count = 0;
  while (count < KEYS && compare_slices(key_at(count), key) < 0) count++;
  return count;
}

/* A stem ends with a colon. */
static size_t stem_length(Slice key) {
  const uint8_t *colon = key.size ? memchr(key.bytes, ':', key.size) : NULL;
  return colon ? (size_t)(colon - key.bytes) + 1 : 0;
}

/* Few letters, so that keys often share stems and begin one another. Some outgrow a block. */
static Key random_key(void) {
  static const uint8_t letters[] = {0, 'a', 'b', ':', ':', 0xff};
  Key key = {.size = draw(12) ? 0 : LONGEST / (1 + draw(3))};
  memset(key.bytes, 'a', key.size);
  for (unsigned more = 1 + draw(6); more; more--)
    key.bytes[key.size++] = letters[draw(COUNT(letters))];
  return key;
}

static void choose_keys(void) {
  for (size_t count = 0; count < KEYS;) {
    keys[count] = random_key();
    size_t at = 0;
    while (compare_keys(&keys[at], &keys[count])) at++;
    count += at == count;
  }
  qsort(keys, KEYS, sizeof *keys, compare_keys);
}

/* Valid until the next call. */
static Slice value_of(unsigned stamp) {
  static uint8_t bytes[LONGEST];
  memset(bytes, (int)stamp, sizeof bytes);
  memcpy(bytes, &stamp, sizeof stamp);
  return (Slice){bytes, stamp % 50 ? stamp % 23 : sizeof bytes};
}

static void require_value(size_t index, bool exists, Slice value) {
  require(exists == (now.stamps[index] != 0), "a key is lost, or has come back");
  require(!exists || slice_equal(value, value_of(now.stamps[index])), "a value is wrong");
}

static int64_t count_existing(size_t end) {
  int64_t count = 0;
  while (end) count += now.stamps[--end] != 0;
  return count;
}

/* ---- Cursors ---- */

typedef struct {
  MapCursor cursor;
  bool is_open, descending;
  size_t low, high;   /* the keys still to come */
  bool changed[KEYS]; /* since the seek, so that the cursor may see either state */
} Walk;

typedef struct {
  Map *map;
  Walk walks[CURSORS];
} User;

static User users[2], *user;

static void set_stamp(size_t index, unsigned stamp) {
  now.stamps[index] = stamp;
  for (size_t i = 0; i < COUNT(users) * CURSORS; i++)
    users[i / CURSORS].walks[i % CURSORS].changed[index] = true;
}

static void seek(Walk *walk, Slice gap, size_t prefix_size, bool descending) {
  require(!map_cursor_seek(&walk->cursor, user->map, gap, prefix_size, descending), "seek");
  Slice prefix = {gap.bytes, prefix_size};
  *walk = (Walk){walk->cursor, true, descending, .low = keys_before(prefix)};
  for (walk->high = walk->low; walk->high < KEYS; walk->high++) {
    if (!slice_starts_with(key_at(walk->high), prefix)) break;
  }
  *(descending ? &walk->high : &walk->low) = keys_before(gap);
}

static void seek_anywhere(Walk *walk) {
  Key key = draw(2) ? random_key() : keys[draw(KEYS)];
  Slice gap = {key.bytes, key.size};
  size_t prefixes[] = {0, 0, 1, stem_length(gap), draw(gap.size + 1)};
  size_t prefix_size = prefixes[draw(COUNT(prefixes))];
  seek(walk, gap, prefix_size, draw(2));
}

/* Returns the key that it came to, or KEYS at the end. */
static size_t advance(Walk *walk) {
  Entry entry;
  bool found;
  require(!map_cursor_next(&walk->cursor, &entry, &found), "next");
  while (walk->low < walk->high) {
    size_t index = walk->descending ? --walk->high : walk->low++;
    bool is_here = found && slice_equal(entry.key, key_at(index));
    if (!walk->changed[index]) require_value(index, is_here, entry.value);
    if (is_here) return index;
  }
  require(!found, "a cursor gave a key that is out of its range, or out of order");
  walk->is_open = false;
  return KEYS;
}

/* ---- Calls ---- */

static bool is_uncommitted;

static void put(size_t index, bool exists) {
  unsigned stamp = exists ? ++last_stamp : 0;
  if (!exists && !now.stamps[index]) return;
  Entry entry = {key_at(index), exists ? value_of(stamp) : (Slice){0}, now.stamps[index], exists};
  require(!map_put(user->map, &entry) && !log_spill(user->map), "put");
  set_stamp(index, stamp);
  is_uncommitted = true;
}

static void get(size_t index) {
  Slice value;
  bool exists;
  if (!stem_length(key_at(index))) return;
  require(!map_get(user->map, key_at(index), draw(4), &value, &exists), "get");
  require_value(index, exists, value);
}

static void count(void) {
  Key key = draw(2) ? random_key() : keys[draw(KEYS)];
  Slice bound = {key.bytes, key.size};
  int64_t before, all;
  require(!map_count_before(user->map, bound, &before) && !map_count(user->map, &all), "count");
  require(before == count_existing(keys_before(bound)) && all == count_existing(KEYS),
          "a count is wrong");
}

static void commit(bool compact) {
  require(!log_commit(user->map, (Slice){(uint8_t *)&last_stamp, sizeof last_stamp}, compact),
          "commit");
  is_uncommitted = false;
}

static bool holds_entries(int64_t id) {
  return id >= ROW_RUNS && id < ROW_LOG && (id - ROW_RUNS) / MAX_BLOCKS % (MAX_HEIGHT + 1) == 0;
}

static void compact(void) {
  commit(true);
  int64_t entries = 0;
  for (const TtlRow *row = now.rows; row < now.rows + now.row_count; row++) {
    Reader reader = reader_of(row->body, row->size);
    if (holds_entries(row->id)) entries += (int64_t)get_varint(&reader);
  }
  require(entries == count_existing(KEYS), "a compaction left entries that are not needed");
}

static void catch_up(void) {
  bool followed;
  require(!log_follow(user->map, &followed) && (followed || !log_read(user->map)), "catch up");
}

static void change_user(void) {
  if (is_uncommitted) commit(false);
  user = &users[user == users];
  catch_up();
}

static void save(void) {
  if (is_uncommitted) commit(false);
  copy_state(&saved, &now);
}

/* The other map may have read the rows that go, and is not told. */
static void roll_back(void) {
  for (size_t i = 0; i < KEYS; i++) {
    if (now.stamps[i] != saved.stamps[i]) set_stamp(i, saved.stamps[i]);
  }
  copy_state(&now, &saved);
  is_uncommitted = false;
  catch_up();
}

static void audit(void) {
  require(!map_check(user->map), "check");
  Walk *walk = &user->walks[draw(CURSORS)];
  for (seek(walk, (Slice){keys[0].bytes, 0}, 0, false); walk->is_open;) advance(walk);
}

static TtlStatus keep_any(void *unused, const Entry *entry, bool *keep) {
  (void)unused, (void)entry;
  *keep = true;
  return TTL_OK;
}

/* Keys may go only if a block of entries did, and the rest must be as they were. */
static void lose_row_and_salvage(void) {
  if (is_uncommitted) commit(false);
  int64_t id = now.rows[draw(now.row_count)].id;
  if (id > ROW_MANIFEST && id < ROW_LOG) erase_rows(NULL, id, id);
  require(!map_salvage(user->map, keep_any, NULL), "salvage");
  for (size_t i = 0; i < KEYS && holds_entries(id); i++) {
    int64_t before, through;
    Key next = keys[i];
    next.bytes[next.size++] = 0;
    map_count_before(user->map, key_at(i), &before);
    map_count_before(user->map, (Slice){next.bytes, next.size}, &through);
    if (before == through) set_stamp(i, 0);
  }
  commit(false);
  audit();
}

static void walk_and_write(Walk *walk) {
  bool writes = !draw(3);
  if (!walk->is_open) seek_anywhere(walk);
  for (unsigned left = draw(30); left && walk->is_open; left--) {
    size_t index = advance(walk);
    if (writes) put((index + draw(3) + KEYS - 1) % KEYS, draw(2));
  }
}

/* Long stretches of deleted keys make cursors leap. */
static void put_range(bool exists) {
  for (size_t at = draw(KEYS), end = at + draw(KEYS / 2); at < end && at < KEYS; at++)
    put(at, exists);
}

static void take_step(void) {
  static void (*const rare[])(void) = {compact, save,  save,  roll_back,
                                       audit,   audit, count, lose_row_and_salvage};
  size_t index = draw(2) ? draw(KEYS) : (size_t)draw(20) * (KEYS / 20);
  switch (draw(16)) {
  case 0: count(); break;
  case 1: seek_anywhere(&user->walks[draw(CURSORS)]); break;
  case 2:
  case 3: walk_and_write(&user->walks[draw(CURSORS)]); break;
  case 4: draw(4) ? get(index) : put_range(draw(2)); break;
  case 5: draw(2) ? get(index) : change_user(); break;
  case 6: draw(3) ? get(index) : rare[draw(COUNT(rare))](); break;
  case 7:
  case 8: commit(false); break;
  case 9:
  case 10: get(index); break;
  default: put(index, draw(4));
  }
}

static void check_seed(void) {
  chance = seed;
  choose_keys();
  TtlFault fault;
  Rows rows = {{NULL, read_rows, NULL, put_row, erase_rows}, &fault, 0};
  TtlCache *cache = cache_open(&host);
  cache_set_limit(cache, (size_t[]){0, 4000, 20000, 1000000}[seed % 4]);
  for (size_t i = 0; i < COUNT(users); i++)
    users[i] = (User){.map = map_open(&host, &rows, cache, stem_length)};
  user = users;
  log_create(user->map);
  is_uncommitted = true;
  save();
  for (step = 0; step < STEPS; step++) take_step();
  change_user();
  audit();
  for (size_t i = 0; i < COUNT(users); i++) {
    for (size_t j = 0; j < CURSORS; j++) map_cursor_free(&users[i].walks[j].cursor);
    map_close(users[i].map);
  }
  cache_close(cache);
  copy_state(&now, &(Database){0});
  copy_state(&saved, &now);
  check(!sqlite3_memory_used(), "seed %u leaks", seed);
}

void run_fixture(void) {
  for (seed = 0; seed < short_or_long(4, 2000); seed++) check_seed();
  printf("%u seeds of %d steps\n", seed, STEPS);
}
