/* What is too big is refused under a cap on memory, and keys prepared to collide do not. */
#include "kit/fixture.h"
#include "kit/forge.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HEAP_CAP (8 << 20)
#define COLLIDING_KEYS 500
#define KEY_BYTES 29

/* ---- Oversized arguments ---- */

static void check_oversized(const char *schema) {
  static const char *const writes[] = {
      "SELECT ttl_set($k, $v, 1, NULL, 's')", "SELECT ttl_fill($k, 1, $v, 1, NULL, 's')",
      "INSERT OR IGNORE INTO s(key, value, now) VALUES ($k, $v, 1)"};
  static const char *const sizes[][2] = {
      {"zeroblob(65537)", "1"}, {"zeroblob(900000000)", "1"}, {"1", "zeroblob(536870913)"}};
  sqlite3 *db = open_database(":memory:");
  must(db,
       "CREATE VIRTUAL TABLE %s.s USING ttlstore; SELECT ttl_set(zeroblob(65536), 1, 1, 9, 's')",
       schema);
  for (size_t i = 0; i < COUNT(writes) * COUNT(sizes); i++) {
    const char *const *size = sizes[i % COUNT(sizes)];
    Sql sql = expand(writes[i / COUNT(sizes)], (Words){['k'] = size[0], ['v'] = size[1]});
    expect_error(answer_to(db, sql.text), SQLITE_TOOBIG, "ttlstore: *too big*", sql.text);
  }
  expect_error(ask(db, "UPDATE s SET key = zeroblob(65537)"), SQLITE_TOOBIG, "*too big*", "a key");
  expect_error(ask(db, "UPDATE s SET tag = zeroblob(65537)"), SQLITE_TOOBIG, "*too big*", "a tag");
  expect(ask(db, "SELECT ttl_get(zeroblob(900000000), 1, 's'), length(key), ttl_check('s') FROM s"),
         "NULL 65536 ok", "a read of an oversized key is a miss");
  close_database(db);
}

/* ---- Huge numbers in damaged rows ---- */

/* Returns whether the damage was reported, by an error other than running out of memory. */
static bool is_refused(sqlite3 *db, const char *what) {
  static const char *const uses[] = {"SELECT * FROM ttl_history('s')", "SELECT ttl_count(30, 's')",
                                     "SELECT ttl_restore(40, 30, 's')",
                                     "SELECT ttl_sweep(99, NULL, 's')"};
  bool refused = false;
  for (size_t i = 0; i < COUNT(uses); i++) {
    Answer answer = answer_to(db, uses[i]);
    check(!answer.code || strncmp(answer.text, "ttlstore: ", 10) == 0, "%s, then %s: %s", what,
          uses[i], answer.text);
    refused |= answer.code != SQLITE_OK;
  }
  return refused;
}

static void check_huge_lengths(void) {
  static const struct {
    const char *what;
    size_t tag_size, value_size;
    bool external;
  } cases[] = {{"a huge tag", SIZE_MAX / 2, 0, false},
               {"a tag longer than its row", TTL_MAX_KEY_BYTES, 0, false},
               {"a huge value", 0, SIZE_MAX, false},
               {"a value longer than its row", 0, TTL_MAX_VALUE_BYTES, false},
               {"a large value that has no row", 0, TTL_MAX_VALUE_BYTES, true}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    sqlite3 *db = open_sample_store("max_keys=99");
    Header header = last_header(db);
    forge_record(db, &header,
                 &(Record){.key = integer_value(77),
                           .tag = {.type = TTL_BLOB, .size = cases[i].tag_size},
                           .value = {.type = TTL_BLOB, .size = cases[i].value_size},
                           .external = cases[i].external,
                           .seq = ++header.seq,
                           .live_through = NEVER});
    check(is_refused(db, cases[i].what), "%s was accepted", cases[i].what);
    close_database(db);
  }
}

/* Puts a huge number in place of each of the first bytes of each row. */
static void check_huge_counts(void) {
  static const uint64_t numbers[] = {1 << 26, UINT64_C(1) << 47, INT64_MAX};
  int64_t stride = short_or_long(101, 1), tried = 0, refused = 0;
  sqlite3 *sound = open_sample_store("max_keys=99");
  for (Row row = row_at(sound, 0); row.id >= 0; row = row_at(sound, row.id + 1)) {
    for (size_t i = 0; i < COUNT(numbers) * (row.size < 24 ? row.size : 24); i++) {
      if (tried++ % stride) continue;
      Row damaged = row;
      splice_number(&damaged, i / COUNT(numbers), numbers[i % COUNT(numbers)]);
      sqlite3 *db = open_sample_store("max_keys=99");
      forge_row(db, &damaged);
      refused += is_refused(db, "a huge number");
      close_database(db);
    }
  }
  close_database(sound);
  check(refused > tried / stride / 4, "only %lld huge numbers were refused", (long long)refused);
}

/* ---- Keys prepared to collide ---- */

/* XXH3 multiplies the first two words of such a key, each mixed with its secret. One that is zero
 * hides the other, so these all have one hash under that secret. In the map, two bytes come before
 * the key's own. */
static void insert_colliding(sqlite3 *db, const uint8_t *secret) {
  uint8_t key[KEY_BYTES];
  memset(key, 'k', sizeof key);
  memcpy(key + 6, secret + 8, 8);
  sqlite3_stmt *set;
  sqlite3_prepare_v2(db, "SELECT ttl_set(?, 1, 1, NULL, 's')", -1, &set, NULL);
  must(db, "BEGIN");
  for (uint64_t i = 0; i < COLLIDING_KEYS; i++) {
    key[0] = (uint8_t)('a' + i % 26);
    key[1] = (uint8_t)('a' + i / 26);
    sqlite3_bind_blob(set, 1, key, sizeof key, SQLITE_STATIC);
    sqlite3_step(set);
    if (sqlite3_reset(set)) die("%s", sqlite3_errmsg(db));
  }
  sqlite3_finalize(set);
  must(db, "COMMIT");
}

/* The stored keys with the commonest hash, which are those that a look-up would have to compare. */
static int64_t worst_collision(sqlite3 *db) {
  Secret secret = secret_of(db);
  sqlite3_stmt *keys;
  must(db, "CREATE TEMP TABLE hashes(hash)");
  sqlite3_prepare_v2(db, "SELECT key FROM s", -1, &keys, NULL);
  while (sqlite3_step(keys) == SQLITE_ROW) {
    Place place = {.key = {TTL_BLOB, KEY_BYTES, .bytes = sqlite3_column_blob(keys, 0)}};
    uint8_t key[4 * KEY_BYTES];
    Slice in_map = slice_between(key, layout_put(key, SECTION_CURRENT, &place));
    must(db, "INSERT INTO hashes VALUES (%u)", (unsigned)secret_hash(&secret, in_map));
  }
  sqlite3_finalize(keys);
  return number(db, "SELECT count(*) FROM hashes GROUP BY hash ORDER BY 1 DESC LIMIT 1");
}

static sqlite3 *open_new_store(void) {
  sqlite3 *db = open_database(":memory:");
  must(db, "CREATE VIRTUAL TABLE s USING ttlstore(history=none)");
  return db;
}

static void check_collisions(void) {
  /* With this seed the secret has no byte that a key would have to escape. */
  seed_sqlite(1);
  sqlite3 *known = open_new_store();
  Secret leaked = secret_of(known);
  insert_colliding(known, leaked.bytes);
  check(worst_collision(known) == COLLIDING_KEYS, "the keys do not collide even with the secret");
  check(is_sound(known, "s"), "a store whose keys all collide is unsound");
  close_database(known);

  const uint8_t *guesses[] = {leaked.bytes, XXH3_kSecret, (const uint8_t[16]){0}};
  for (size_t i = 0; i < COUNT(guesses); i++) {
    sqlite3 *db = open_new_store();
    insert_colliding(db, guesses[i]);
    int64_t worst = worst_collision(db);
    check(worst < 8, "%lld keys share a hash after guess %zu", (long long)worst, i);
    close_database(db);
  }
}

void run_fixture(void) {
  use_library("tiny");
  sqlite3_hard_heap_limit64(HEAP_CAP);
  check_oversized("main");
  check_oversized("temp");
  check_huge_lengths();
  check_huge_counts();
  check_collisions();
}
