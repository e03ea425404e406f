/*
 * The ttlstore engine: keys that expire, their history and their backups.
 *
 * The host passes in memory, randomness, time and, for a durable store, a table of numbered rows.
 * Those rows are the truth; what the engine holds is a cache of them, loaded as calls need it.
 * One store serves one thread at a time, and no call may be re-entered from a host callback.
 *
 * Times are ticks on a manual clock and Unix milliseconds on the wall clock.
 */
#ifndef TTL_H
#define TTL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TTL_FORMAT 1
#define TTL_MAX_KEY_BYTES ((size_t)64 << 10)
#define TTL_MAX_VALUE_BYTES ((size_t)512 << 20)
#define TTL_MIN_WALL_MS INT64_C(-62167219200000) /* 0000-01-01 */
#define TTL_MAX_WALL_MS INT64_C(253402300799999) /* the end of 9999 */

/* `time` and `bound` are the fields of TtlFault. */
typedef enum {
  TTL_OK,
  TTL_NO_MEMORY,
  TTL_STORAGE,      /* a TtlRows callback failed; the host knows why */
  TTL_CORRUPT,      /* `damage` says how */
  TTL_NEWER_FORMAT, /* `bound` is the format found */
  TTL_BROKEN,       /* a write failed half way, so its transaction must roll back */
  TTL_KEY_EXISTS,
  TTL_NULL_KEY,
  TTL_KEY_TOO_BIG,
  TTL_VALUE_TOO_BIG,
  TTL_OVER_LIMIT,
  TTL_DEADLINE_OVERFLOW,
  TTL_NOT_A_COUNTER,
  TTL_COUNTER_OVERFLOW,
  TTL_BEFORE_CLOCK,    /* a write at `time`, before the clock at `bound` */
  TTL_CANNOT_BE_LATE,  /* the same under late=apply, for a call that depends on order */
  TTL_BEFORE_BACKUP,   /* a late write at `time`, before a backup or restore at `bound` */
  TTL_BEFORE_UNMARKED, /* the same, before a call made without late=apply */
  TTL_UNCOVERED,       /* `time` is before `bound`, the oldest time that history covers */
  TTL_NOT_EMPTY,
  TTL_LATE_NEEDS_MANUAL
} TtlStatus;

typedef struct {
  int64_t time, bound;
  const char *damage; /* static text */
} TtlFault;

/* Returns from the calling function unless `call` gives TTL_OK, or any other zero. */
#define TRY(call)                                                                                  \
  do {                                                                                             \
    __auto_type tried = (call);                                                                    \
    if (tried) return tried;                                                                       \
  } while (0)

/* States a precondition or an invariant. Only test builds check it: a release never aborts. */
#ifdef TTL_ASSERTS
#include <assert.h>
#define TTL_ASSERT(condition) assert(condition)
#else
#define TTL_ASSERT(condition) ((void)0)
#endif

/* ---- Values ---- */

typedef enum { TTL_NULL, TTL_INTEGER, TTL_REAL, TTL_TEXT, TTL_BLOB } TtlType;

/* Borrows its bytes. A number's size is 8. */
typedef struct {
  TtlType type;
  size_t size;
  union {
    int64_t integer;
    double real;
    const uint8_t *bytes;
  };
} TtlValue;

/* Bytes stay valid until the next call on the store. If `owned` is set they live in that block of
 * the host's allocator instead, and the caller frees it. */
typedef struct {
  TtlValue value;
  void *owned;
} TtlResult;

/* Reads text that SQLite would take for a number: exactly if it is an integer, and otherwise to
 * within a few units in the last place. */
bool ttl_read_number(const TtlValue *text, TtlValue *number);

/* ---- The host ---- */

typedef struct {
  void *(*resize)(void *block, size_t size); /* realloc; never asked for 0 bytes */
  void (*release)(void *block);              /* free; accepts NULL */
  void (*randomize)(void *bytes, size_t size);
} TtlHost;

typedef struct {
  int64_t id;
  uint64_t sum;
  const uint8_t *body;
  size_t size;
  bool appends; /* in a put: the id is one past the highest, so there is no need to search */
} TtlRow;

typedef TtlStatus TtlRowVisitor(void *state, const TtlRow *row);

/* Ranges include both ends. `read` goes in order of id and stops at a visitor's first failure.
 * `put` gives TTL_BROKEN if it failed but left the row written. */
typedef struct {
  void *context;
  TtlStatus (*read)(void *context, int64_t first, int64_t last, TtlRowVisitor *visit, void *state);
  TtlStatus (*put)(void *context, const TtlRow *row);
  TtlStatus (*erase)(void *context, int64_t first, int64_t last);
} TtlRows;

/* ---- Stores ---- */

#define TTL_HISTORY_ALL (-1)
#define TTL_HISTORY_NONE 0
#define TTL_JITTER_WHOLE 10000

typedef struct {
  bool wall_clock;
  bool apply_late;
  bool declared;   /* given when the store was made, rather than the built-in defaults */
  int64_t history; /* a duration, or one of the two above */
  int64_t max_keys, max_bytes; /* 0 for no limit */
  int64_t jitter;              /* in parts of TTL_JITTER_WHOLE */
} TtlOptions;

typedef struct TtlStore TtlStore;

/* The `history` of a new store whose other options are these. */
int64_t ttl_default_history(const TtlOptions *options);
TtlStatus ttl_validate_options(const TtlOptions *options);

/* Without `rows` the store is memory only. `options` hold until storage has some. Copies its
 * arguments, and gives NULL when out of memory. */
TtlStore *ttl_open(const TtlHost *host, const TtlRows *rows, const TtlOptions *options);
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

/* The time of a call that names none: the latest written on a manual clock, which ignores
 * `system_ms`, and on the wall clock the later of the two. */
int64_t ttl_present(const TtlStore *store, int64_t system_ms);

/* ---- Transactions ----
 * These mirror the host's own; they never touch storage, which the host commits and rolls back.
 * Levels count from 0, and TTL_WHOLE_TRANSACTION is the level that every write needs open. */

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
 * before each write for which ttl_needs_stamp() is true, and later gives it to ttl_rewind(). */
void ttl_abandon(TtlStore *store);
bool ttl_needs_stamp(const TtlStore *store);
void ttl_stamp(TtlStore *store, int64_t stamp);
void ttl_rewind(TtlStore *store, int64_t stamp, bool transaction_over);

/* ---- Writes ---- */

typedef enum {
  TTL_SET,
  TTL_INSERT, /* a set that fails on a live key */
  TTL_ADD,    /* the same, but it answers 1 or 0 instead of failing */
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
  TTL_CONFIGURE,
  TTL_RESET
} TtlOp;

/* Whether it happens at a time that the request must give. */
bool ttl_op_has_time(TtlOp op);

#define TTL_NO_BUDGET (-1)

/* Zero means absent in every field that an operation can do without. */
typedef struct {
  TtlOp op;
  int64_t now;     /* on the wall clock, the system's time */
  bool test_clock; /* `now` is an application's pretence, so a step back is no clock fault */
  TtlValue key, value;
  int64_t ttl; /* or a claim's lease */
  int64_t expires;
  bool has_expires;
  int64_t number;            /* a delta, window, token, backup time or budget */
  const TtlOptions *options; /* TTL_CONFIGURE */
  struct {
    TtlValue old_key;
    bool keeps_value, keeps_deadline;
    bool replaces;  /* a new key may take a live one's place */
    bool continues; /* the statement has updated rows already, and none is updated twice */
  } update;
} TtlRequest;

/* All or nothing, apart from TTL_BROKEN: a failure after the first row was written leaves the
 * store refusing all calls until a rollback. */
TtlStatus ttl_write(TtlStore *store, const TtlRequest *request, TtlResult *result);

/* Reads that tell whether a write would be worth its lock. */
TtlStatus ttl_would_grant(TtlStore *store, const TtlRequest *claim, bool *granted);
TtlStatus ttl_has_expired(TtlStore *store, int64_t time, bool *any);

/* ---- Reads ---- */

/* NULL for a miss. With `is_use` it counts in the statistics and for eviction. */
TtlStatus ttl_get(TtlStore *store, const TtlValue *key, int64_t time, bool is_use,
                  TtlResult *result);
TtlStatus ttl_count(TtlStore *store, int64_t time, int64_t *count);

size_t ttl_backup_count(const TtlStore *store);
int64_t ttl_backup_time(const TtlStore *store, size_t index);
/* Fills in the number of keys in each of the ttl_backup_count() backups. */
TtlStatus ttl_backup_sizes(TtlStore *store, int64_t *keys);

typedef struct {
  bool has_clock;
  int64_t live, size, versions, backups, memory;
  int64_t hits, misses, evictions; /* by this TtlStore alone */
} TtlStats;

TtlStatus ttl_stats(TtlStore *store, int64_t time, TtlStats *stats);
/* Checks storage, memory, and one against the other. */
TtlStatus ttl_check(TtlStore *store);

/* ---- Scans ---- */

/* Both ends included. A range that applies never matches an absent time. */
typedef struct {
  bool applies;
  int64_t min, max;
} TtlRange;

/* Key bounds are inclusive and may let extra rows through, so the host tests keys again. */
typedef struct {
  bool history; /* every kept version, rather than the keys live at `time` */
  int64_t time; /* for history, the present */
  bool by_end;  /* in order of TtlVersion.end, absent ones first, rather than of key */
  bool descending;
  const TtlValue *key, *low, *high;
  bool loose; /* the host may compare text keys as numbers, so give any that could then match */
  TtlRange since, end;
} TtlQuery;

typedef enum { TTL_LIVE, TTL_REPLACED, TTL_DELETED, TTL_EXPIRED, TTL_EVICTED } TtlReason;

typedef struct {
  int64_t id; /* unique in the store */
  TtlValue key;
  int64_t since;
  int64_t ttl; /* 0 for none */
  bool has_end;
  int64_t end; /* the deadline; in history, when the version ended or will */
  TtlReason reason;
} TtlVersion;

/* A scan survives any change to its store, which must outlive it. It can be started many times. */
typedef struct TtlScan TtlScan;

/* Whether any text key has looked like a number. */
bool ttl_has_numerals(const TtlStore *store);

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
