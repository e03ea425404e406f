// One side of a comparison: a store or a plain table, named `cache`, in a database of its own.
#ifndef BENCH_CACHE_H
#define BENCH_CACHE_H

#include "model.h"
#include "run.h"
#include "sql.h"

typedef enum { OURS, PEER, SIDES } Side;

// A field that is left out has the benchmark's usual setting: a tuned WAL file, a manual clock, no
// history, values of VALUE_BYTES, and ttls from LONG_TTL.
typedef struct {
  size_t keys;
  size_t overwrites; // The sets beyond one for each key. The usual number is half of `keys`.
  size_t value_bytes;
  uint32_t ttl;
  bool history; // A plain table keeps it by a trigger.
  bool wall_clock, tags;
  size_t max_keys;
  bool temp; // A plain table is then in :memory:.

  // These belong to the connection, so layouts that differ only here share one built file.
  const char *cache_size; // The argument of ttl_cache_size.
  bool default_pragmas;   // Only WAL and synchronous=NORMAL are set.
} Layout;

// In every statement, ?1 is the key and ?2 the time. A set has the value in ?3, the ttl in ?4 and a
// tag in ?5.
typedef struct {
  const char *set, *get;
  const char *select; // A get through the table.
} Dialect;

typedef struct {
  bool is_store;
  Layout layout;
  Dialect dialect;
  Model model;
  Text path;
  sqlite3 *db;
} Cache;

typedef struct {
  Cache side[SIDES];
} Pair;

#define PLAIN_INDEX "CREATE INDEX cache_expires ON cache(expires);"

// Gives a filled and connected cache. A file is built once for each layout, and then copied.
Cache cache_create(bool is_store, Layout layout);
void cache_destroy(Cache *cache);

// Gives a store and a plain table that hold the same keys, values and deadlines.
Pair pair_create(Layout layout);
void pair_destroy(Pair *pair);

// Opens a further connection with the layout's settings. The caller closes it.
sqlite3 *cache_connect(const Cache *cache);

// Closes the cache's own connection, which must not be carried across a fork.
void cache_disconnect(Cache *cache);

// Binds as many of the request's fields as the statement has parameters for.
void cache_bind(const Cache *cache, sqlite3_stmt *statement, const Request *request);

// Runs a set or a get, and gives the word of the value that it returned, or 0.
uint64_t cache_call(const Cache *cache, sqlite3_stmt *statement, const Request *request);

// Free pages count too, as they do on disk.
double cache_file_bytes(const Cache *cache);

#endif
