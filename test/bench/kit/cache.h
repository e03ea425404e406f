// One side of a comparison: a ttlstore or a plain table, in a database of its own.
#ifndef BENCH_CACHE_H
#define BENCH_CACHE_H

#include "dialect.h"
#include "model.h"
#include "sql.h"

typedef enum { OURS, PLAIN, SIDES } Side;

// For a plain table, IN_TEMP is the same as IN_MEMORY.
typedef enum { IN_FILE, IN_MEMORY, IN_TEMP } Place;

enum { BULKY_BYTES = 100000 };

// Zero means the default: a WAL file, no history, a manual clock, KEY_BYTES, VALUE_BYTES, LONG_TTL.
typedef struct {
  Place place;
  const char *history; // The option's value. With any, a plain table gets a history trigger.
  const char *options; // Further options of the store.
  bool wall_clock;
  bool integer_keys, integer_values;
  size_t key_bytes, value_bytes;
  size_t bulky_keys; // This many keys, the first, have values of BULKY_BYTES.
  int64_t ttl;
} Layout;

typedef struct {
  Side side;
  Layout layout;
  Model model;
  const Dialect *dialect;
  char path[32];
  sqlite3 *db;
  sqlite3_stmt *set[ROUTES], *get[ROUTES], *begin, *commit;
} Cache;

const char *place_name(Place place);

// Empty and connected.
Cache *cache_create(Side side, Layout layout);
void cache_destroy(Cache *cache);

// For a file. A connection must not be carried across a fork.
void cache_disconnect(Cache *cache);
void cache_connect(Cache *cache);

// A further connection with SQLite's default page cache, as one request would open it.
sqlite3 *cache_visit(const Cache *cache);

// Binds as many of key, time, value and ttl as the statement has parameters for.
void cache_bind(const Cache *cache, sqlite3_stmt *statement, const Request *request);

// Runs a statement and gives its first result as a word: a value's word, an integer, or 0 for NULL
// and for no row.
uint64_t cache_call(const Cache *cache, sqlite3_stmt *statement, const Request *request);

// Fails the run unless this many keys are live.
void cache_check_count(const Cache *cache, size_t expected);

// Free pages count too, as they do on disk.
double cache_file_bytes(const Cache *cache);

#endif
