/*
 * The ttlstore engine: keys that expire, their history and their backups.
 *
 * The host passes in memory, randomness, time and, for a durable store, a table of numbered rows.
 * Those rows are the truth, and the engine holds only a bounded cache of them. The stores that
 * share a cache serve one thread at a time, and no call may be re-entered from a host callback.
 *
 * Times are ticks on a manual clock and Unix milliseconds on the wall clock.
 */
#ifndef TTL_H
#define TTL_H

#include "base/types.h"

#define TTL_FORMAT 2
#define TTL_MIN_WALL_MS INT64_C(-62167219200000) /* 0000-01-01 */
#define TTL_MAX_WALL_MS INT64_C(253402300799999) /* the end of 9999 */

/* The bytes stay valid until the next call on the store. If `owned` is set they live in that block
 * of the host's allocator instead, and the caller frees it. */
typedef struct {
  TtlValue value;
  void *owned;
} TtlResult;

/* When a call takes place. If it names no time, that is the present: the system's time on the wall
 * clock, and the time of the latest write on a manual one. */
typedef struct {
  bool is_named;
  int64_t time;
  int64_t system_ms; /* needed only on the wall clock */
} TtlWhen;

/* Both ends are included. A range that applies never matches an absent time. */
typedef struct {
  bool applies;
  int64_t min, max;
} TtlRange;

/* ---- The cache ---- */

/* What durable stores keep in memory. It must outlive them. */
typedef struct TtlCache TtlCache;

/* Gives NULL when out of memory. */
TtlCache *ttl_cache_open(const TtlHost *host);
void ttl_cache_close(TtlCache *cache);
int64_t ttl_cache_limit(const TtlCache *cache);
void ttl_cache_set_limit(TtlCache *cache, int64_t bytes);

/* ---- Stores ---- */

#define TTL_HISTORY_ALL (-1)
#define TTL_HISTORY_NONE 0
#define TTL_JITTER_WHOLE 10000

typedef struct {
  bool wall_clock;
  bool apply_late;
  bool declared;       /* given when the store was made, rather than the built-in defaults */
  bool history_chosen; /* until then, `history` follows the clock and the limits */
  int64_t history;     /* a duration, or one of the two above */
  int64_t max_keys, max_bytes; /* 0 for no limit */
  int64_t jitter;              /* in parts of TTL_JITTER_WHOLE */
  int64_t default_ttl;         /* 0 for none */
} TtlOptions;

typedef struct TtlStore TtlStore;

/* The `history` of a new store whose other options are these. */
int64_t ttl_default_history(const TtlOptions *options);
TtlStatus ttl_validate_options(const TtlOptions *options);

/* Without `rows` the store lives in memory, and needs no `cache`. `options` hold until storage has
 * some. Copies `host`, `rows` and `options`, and gives NULL when out of memory. */
TtlStore *ttl_open(const TtlHost *host, const TtlRows *rows, TtlCache *cache,
                   const TtlOptions *options);
void ttl_close(TtlStore *store);
/* Replaces the options given to ttl_open(), for a durable store that has been made anew. */
void ttl_declare(TtlStore *store, const TtlOptions *options);

/* Has a durable store catch up with storage. Call it, under a read lock, before any call below
 * whenever storage may have changed or ttl_is_stale() is true. */
TtlStatus ttl_refresh(TtlStore *store);
bool ttl_is_stale(const TtlStore *store);
/* Whether storage held a store at the last refresh or write. */
bool ttl_is_stored(const TtlStore *store);

const TtlOptions *ttl_options(const TtlStore *store);
/* The details of the last failure. */
const TtlFault *ttl_fault(const TtlStore *store);

/* The time of a call that names none. */
int64_t ttl_present(const TtlStore *store, int64_t system_ms);

/* ---- Transactions ----
 * These mirror the host's own; they never touch storage, which the host commits and rolls back.
 * Levels count from 0, and TTL_WHOLE_TRANSACTION is the level that every write needs open. The host
 * opens it only while it holds the write lock. */

#define TTL_WHOLE_TRANSACTION (-1)

TtlStatus ttl_savepoint(TtlStore *store, int level);
void ttl_release(TtlStore *store, int level);
/* Keeps `level` open. One never announced stands for the nearest below it. */
void ttl_rollback_to(TtlStore *store, int level);
void ttl_rollback(TtlStore *store);
/* TTL_BROKEN if the transaction must not commit. */
TtlStatus ttl_prepare_commit(const TtlStore *store);
void ttl_commit(TtlStore *store);

/* For a host that will not hear how its transaction ends. A durable store finds out from storage.
 * For a memory store the host keeps a stamp that rolls back with the transaction. It sets a new one
 * before each write for which ttl_needs_stamp() is true, and later reports the one that it has. */
void ttl_abandon(TtlStore *store);
bool ttl_needs_stamp(const TtlStore *store);
void ttl_stamp(TtlStore *store, int64_t stamp);
void ttl_return_to_stamp(TtlStore *store, int64_t stamp, bool transaction_over);

/* ---- Writes ---- */

typedef enum {
  TTL_SET,
  TTL_INSERT, /* a set that fails on a live key */
  TTL_ADD,    /* a set that answers 0 for a live key */
  TTL_UPDATE,
  TTL_DELETE,
  TTL_RENEW,
  TTL_INCR,
  TTL_TAKE,
  TTL_CLAIM,
  TTL_FILL,
  TTL_RELEASE,
  TTL_BACKUP,
  TTL_RESTORE,
  TTL_SWEEP,
  TTL_DROP_BACKUP,
  TTL_FORGET,
  TTL_REWIND,
  TTL_CONFIGURE,
  TTL_RESET, /* this and the next may follow a refresh that found damage */
  TTL_REPAIR /* answers with the number of live keys kept */
} TtlOp;

/* Whether it happens at a time, which on a manual clock the request must name. */
bool ttl_op_has_time(TtlOp op);

#define TTL_NO_BUDGET (-1)

/* Zero means absent in every field that an operation can do without. */
typedef struct {
  TtlOp op;
  TtlWhen when; /* on the wall clock, only a write that may be late can name a time */
  TtlValue key, value, tag;
  int64_t ttl;
  int64_t expires;
  bool has_expires;
  union {
    int64_t delta;  /* TTL_INCR */
    int64_t token;  /* TTL_FILL and TTL_RELEASE */
    int64_t budget; /* TTL_SWEEP */
    int64_t target; /* TTL_REWIND */
    struct {
      int64_t lease, window;
    } claim;
    TtlRange backup_times;     /* TTL_DROP_BACKUP; TTL_RESTORE reads only `max` */
    const TtlOptions *options; /* TTL_CONFIGURE */
    struct {
      TtlValue old_key;
      bool keeps_value, keeps_deadline, keeps_tag;
      bool replaces;  /* a new key may take a live one's place */
      bool continues; /* the statement of the last update, which changes no key twice */
    } update;
  };
} TtlRequest;

/* All or nothing, apart from TTL_BROKEN: a failure after the first row was written leaves the
 * store refusing all calls until a rollback. */
TtlStatus ttl_write(TtlStore *store, const TtlRequest *request, TtlResult *result);

/* Reads that tell whether a write would be worth its lock. */
TtlStatus ttl_would_grant(TtlStore *store, const TtlRequest *claim, bool *granted);
TtlStatus ttl_has_expired(TtlStore *store, int64_t time, bool *any);

/* ---- Reads ---- */

/* NULL for a miss. With `is_use` it counts in the statistics and for eviction. */
TtlStatus ttl_get(TtlStore *store, const TtlValue *key, const TtlWhen *when, bool is_use,
                  TtlResult *result);
TtlStatus ttl_count(TtlStore *store, const TtlWhen *when, int64_t *count);

typedef struct {
  int64_t time, keys;
} TtlBackup;

/* Backups are numbered from 0 in the order taken. */
TtlStatus ttl_count_backups(TtlStore *store, size_t *count);
TtlBackup ttl_backup_at(const TtlStore *store, size_t index);

typedef struct {
  bool has_clock;
  int64_t live, size, versions, backups, memory;
  int64_t hits, misses, evictions; /* by this TtlStore alone */
} TtlStats;

TtlStatus ttl_stats(TtlStore *store, int64_t system_ms, TtlStats *stats);
/* Reads the whole store, and gives TTL_CORRUPT if anything is wrong with it. */
TtlStatus ttl_check(TtlStore *store);

/* ---- Scans ---- */

typedef enum {
  TTL_SCAN_LIVE,    /* the keys live at `when` */
  TTL_SCAN_HISTORY, /* every kept version; `when` is the present */
  TTL_SCAN_BACKUP   /* the keys of the latest backup at or before `when`, with the ttl left then */
} TtlScanKind;

/* Keys and the tag may let extra rows through, so the host tests them again. */
typedef struct {
  TtlScanKind kind;
  TtlWhen when;
  bool by_end; /* in order of TtlVersion.end, absent ones first, rather than of key */
  bool descending;
  const TtlValue *key, *low, *high; /* the bounds are inclusive */
  const TtlValue *tag;
  bool loose;     /* the host may compare text keys as numbers, so give any that could then match */
  bool loose_tag; /* the same for tags */
  TtlRange since, end;
} TtlQuery;

typedef struct {
  int64_t id; /* unique in the store, and below 2^48 */
  TtlValue key, tag;
  int64_t since;
  int64_t ttl; /* 0 for none */
  bool has_end;
  int64_t end; /* the deadline; in history, when the version ended or will */
  TtlReason reason;
} TtlVersion;

/* A scan survives any change to its store, which must outlive it. It can be started many times. */
typedef struct TtlScan TtlScan;

/* Whether any text key, or tag, may have looked like a number. */
bool ttl_has_numerals(const TtlStore *store);
bool ttl_has_numeral_tags(const TtlStore *store);

TtlScan *ttl_scan_open(TtlStore *store);
void ttl_scan_close(TtlScan *scan);
/* Copies the query and moves to its first row. */
TtlStatus ttl_scan_start(TtlScan *scan, const TtlQuery *query);
TtlStatus ttl_scan_next(TtlScan *scan);
/* Ends it early. Like ttl_scan_close(), it accepts NULL. */
void ttl_scan_stop(TtlScan *scan);
/* NULL after the last row; valid until the scan moves. */
const TtlVersion *ttl_scan_row(const TtlScan *scan);
/* A large value that a rollback or a reset has taken from under the scan comes back as NULL. */
TtlStatus ttl_scan_value(TtlScan *scan, TtlResult *result);

#endif
