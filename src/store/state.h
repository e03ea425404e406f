/* The small part of a store that is always in memory: its catalog and its commit header. */
#ifndef TTL_STATE_H
#define TTL_STATE_H

#include "base/record.h"
#include "store/ttl.h"

/* What changes seldom. A durable store keeps it in row 0. */
typedef struct {
  TtlOptions options;
  int64_t floor; /* history before this time is gone, whatever the option says now */
  int64_t last_restore;
  int64_t backup_count;
} Catalog;

/* How many records of each sort there are. */
typedef struct {
  int64_t keys, permanent_keys; /* current versions, expired or not; those with no deadline */
  int64_t bytes;                /* of current versions and claims */
  int64_t claims, superseded, renew_marks;
  int64_t has_numerals, has_numeral_tags; /* 1 once a text key, or tag, has looked like a number */
} Counts;

/* The place in a queue's index from which a durable store looks for work. Nothing before it needs a
 * visit, so starting there skips the deleted entries that gather at the front. */
typedef struct {
  int64_t time, seq;
} LowWater;

typedef enum {
  QUEUE_EXPIRED_KEYS,
  QUEUE_EXPIRED_CLAIMS,
  QUEUE_LEAST_USED,
  QUEUE_OUTDATED_VERSIONS,
  QUEUE_OUTDATED_OTHERS, /* marks, and copies for backups */
  QUEUES
} Queue;

/* What changes with every write. A durable store puts it in each row of the log. */
typedef struct {
  int64_t has_clock;   /* 1 once the clock has a reading; until then that is INT64_MIN */
  int64_t clock;       /* the time of the latest write */
  int64_t high_water;  /* the latest that the clock had reached when it last stepped back */
  int64_t seq;         /* the last one given out */
  int64_t unmarked;    /* the latest renew, or delete of nothing, that left no mark (late.c) */
  int64_t catalog_tag; /* random; changes with the catalog and the backups */
  Counts counts;
  LowWater low_water[QUEUES];
  int64_t wall_clock; /* a copy of the option, for a repair that has lost the catalog */
} Header;

/* All that a rollback restores by copying. */
typedef struct {
  Catalog catalog;
  Header header;
  uint64_t changes;     /* counts them, so that two states can be told apart */
  uint64_t uses_passed; /* how many of this connection's reads storage has heard of (uses.h) */
  int64_t stamp, evictions;
  bool broken;
} State;

#define MAX_HEADER_BYTES ((sizeof(Header) / sizeof(int64_t) + 1) * MAX_VARINT_BYTES)
#define MAX_CATALOG_BYTES (10 * MAX_VARINT_BYTES)

Catalog catalog_new(const TtlOptions *options);
uint8_t *catalog_put(uint8_t *out, const Catalog *catalog);
/* Reads what follows the format's number. */
Catalog catalog_get(Reader *reader);

Header header_new(void);
uint8_t *header_put(uint8_t *out, const Header *header);
Header header_get(Reader *reader);

static inline bool options_limit_size(const TtlOptions *options) {
  return options->max_keys || options->max_bytes;
}

#endif
