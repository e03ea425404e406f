/* The types that the engine's layers and its host share: results, values, memory and rows. */
#ifndef TTL_TYPES_H
#define TTL_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* We live in someone else's process, so only test builds may abort. */
#ifdef TTL_ASSERTS
#include <assert.h>
#define TTL_ASSERT(condition) assert(condition)
#else
#define TTL_ASSERT(condition) ((void)0)
#endif

#define TTL_MAX_KEY_BYTES ((size_t)64 << 10) /* for a tag too */
#define TTL_MAX_VALUE_BYTES ((size_t)512 << 20)

/* `time`, `bound` and `damage` are the fields of TtlFault. */
typedef enum {
  TTL_OK,
  TTL_STOPPED, /* a visitor has seen enough; no call of ttl.h returns this */
  TTL_NO_MEMORY,
  TTL_STORAGE,      /* a TtlRows callback failed; the host knows why */
  TTL_CORRUPT,      /* `damage` says how */
  TTL_NEWER_FORMAT, /* `bound` is the format found */
  TTL_BROKEN,       /* a write failed half way, so its transaction must roll back */
  TTL_KEY_EXISTS,
  TTL_NULL_KEY,
  TTL_KEY_TOO_BIG,
  TTL_TAG_TOO_BIG,
  TTL_VALUE_TOO_BIG,
  TTL_OVER_LIMIT,
  TTL_DEADLINE_OVERFLOW,
  TTL_NOT_A_COUNTER,
  TTL_COUNTER_OVERFLOW,
  TTL_BEFORE_CLOCK,     /* a write at `time`, before the clock at `bound` */
  TTL_CANNOT_BE_LATE,   /* the same under late=apply, for a call that depends on order */
  TTL_BEFORE_BACKUP,    /* a late write at `time`, before a backup or restore at `bound` */
  TTL_BEFORE_UNMARKED,  /* the same, before a call made without late=apply */
  TTL_IN_THE_FUTURE,    /* a wall-clock write at `time`, after the system's time at `bound` */
  TTL_UNCOVERED,        /* `time` is before `bound`, the oldest time that history covers */
  TTL_NOT_EMPTY,        /* the kind of clock cannot change */
  TTL_HISTORY_UNCHOSEN, /* the new option would drop history that nobody chose to drop */
  TTL_LATE_WITH_LIMIT
} TtlStatus;

/* The details of a failure. */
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

typedef enum { TTL_NULL, TTL_INTEGER, TTL_REAL, TTL_TEXT, TTL_BLOB } TtlType;

/* A value borrows its bytes. A number's size is 8. */
typedef struct {
  TtlType type;
  size_t size;
  union {
    int64_t integer;
    double real;
    const uint8_t *bytes;
  };
} TtlValue;

/* Reads text that SQLite would take for a number: exactly if it is an integer, and otherwise to
 * within a few units in the last place. */
bool ttl_read_number(const TtlValue *text, TtlValue *number);

/* Why a version of a key ended. */
typedef enum { TTL_LIVE, TTL_REPLACED, TTL_DELETED, TTL_EXPIRED, TTL_EVICTED } TtlReason;

typedef struct {
  void *(*resize)(void *block, size_t size); /* realloc; never asked for 0 bytes */
  void (*release)(void *block);              /* free; accepts NULL */
  void (*randomize)(void *bytes, size_t size);
  size_t (*headroom)(void); /* the bytes that can be allocated before the host's heap limit */
} TtlHost;

typedef struct {
  int64_t id;
  uint64_t sum;
  const uint8_t *body;
  size_t size;
  bool appends; /* in a put: the id is one past the highest, so there is no need to search */
} TtlRow;

typedef TtlStatus TtlRowVisitor(void *state, const TtlRow *row);

/* The host's table of numbered rows. Ranges include both ends.
 *
 * `read` goes in order of id, and stops with the first result of a visitor that is not TTL_OK. A
 * visitor does not use the rows itself. `fetch` copies a body of the size given straight into
 * `body`, and gives TTL_CORRUPT if there is no such row. `put` gives TTL_BROKEN if it failed but
 * left the row written. */
typedef struct {
  void *context;
  TtlStatus (*read)(void *context, int64_t first, int64_t last, TtlRowVisitor *visit, void *state);
  TtlStatus (*fetch)(void *context, int64_t id, uint8_t *body, size_t size, uint64_t *sum);
  TtlStatus (*put)(void *context, const TtlRow *row);
  TtlStatus (*erase)(void *context, int64_t first, int64_t last);
} TtlRows;

#endif
