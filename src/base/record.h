/*
 * Records: everything that a store keeps about its keys. doc/format.md has their bytes.
 *
 * Most are versions of a key, each named by its `seq`. A version is current while it is the key's
 * newest, even after its deadline. Once something ends it, it is superseded, and carries its own
 * ending, so that it can be kept or dropped by itself.
 */
#ifndef TTL_RECORD_H
#define TTL_RECORD_H

#include "base/key.h"

#define NEVER INT64_MAX
#define MAX_SEQ ((INT64_C(1) << 48) - 1)

typedef enum {
  KIND_VALUE,
  KIND_CLAIM,       /* current beside the key's own version; its value is the token */
  KIND_DELETE_MARK, /* under late=apply, a delete or renew that a later arrival may need */
  KIND_RENEW_MARK
} Kind;

typedef enum {
  NOT_ENDED = TTL_LIVE,
  REPLACED = TTL_REPLACED,
  DELETED = TTL_DELETED,
  EXPIRED = TTL_EXPIRED,
  EVICTED = TTL_EVICTED,
  RENEWED /* the version goes on under a new seq; this copy keeps the old deadline for a backup */
} Reason;

typedef struct {
  Reason reason;
  int64_t time, seq;
} Ending;

typedef struct {
  Kind kind;
  bool external;     /* the value is in a row of its own, and only its type and size are here */
  bool start_listed; /* a durable store counts its start, for counts of the past */
  TtlValue key, value, tag;
  int64_t since, seq;
  union {
    int64_t ttl;    /* of a version or claim; 0 for none */
    int64_t jitter; /* of a mark: the option as it was then */
  };
  int64_t live_through;       /* the deadline less one, so that every deadline differs from NEVER */
  int64_t renewed_seq;        /* 0 if it never was */
  int64_t first_live_through; /* the same before any renew that a late write can take back */
  int64_t used_seq;           /* when a limited durable store last saw it used, or 0 */
  int64_t value_seq;          /* the version whose row an external value has taken over, or 0 */
  Ending end;
} Record;

/* A record ready to be copied out, so that its size is known before its place is found. */
typedef struct {
  uint8_t fields[3 + 13 * MAX_VARINT_BYTES];
  size_t fields_size, size;
  bool with_key;
} Encoding;

void record_encode(const Record *record, bool with_key, Encoding *encoding);
void record_write(const Record *record, const Encoding *encoding, uint8_t *out);
/* False unless the bytes begin with a valid record, which then borrows from them. */
bool record_decode(Slice bytes, Record *record);
/* The same for bytes that are known to be valid. */
void record_read(Slice bytes, Record *record);

static inline bool record_is_current(const Record *record) {
  return record->end.reason == NOT_ENDED;
}

/* Whether history can show it, as it cannot a claim, a mark or a copy for a backup. */
static inline bool record_is_version(const Record *record) {
  return record->kind == KIND_VALUE && record->end.reason != RENEWED;
}

static inline bool record_has_until(const Record *record) {
  return record->live_through != NEVER || !record_is_current(record);
}

/* The first instant at which it is not live, given that it has one. */
static inline int64_t record_until(const Record *record) {
  bool cut_short = !record_is_current(record) && record->end.time <= record->live_through;
  return cut_short ? record->end.time : wrapping_add(record->live_through, 1);
}

/* The rule of expiry: since <= time < until. */
static inline bool record_is_live(const Record *record, int64_t time) {
  return record->since <= time && time <= record->live_through &&
         (record_is_current(record) || time < record->end.time);
}

/* The ttl that a version has left at `time`, or 0 for none. False if that is no valid ttl. */
static inline bool record_time_left(const Record *record, int64_t time, int64_t *ttl) {
  *ttl = 0;
  return record->live_through == NEVER ||
         (!__builtin_sub_overflow(record->live_through + 1, time, ttl) && *ttl > 0);
}

/* History needs a superseded record until the oldest time covered reaches this. */
static inline int64_t record_outdated_at(const Record *record) {
  return record->end.reason == RENEWED ? INT64_MIN : record_until(record);
}

/* The seq of the last write to it. */
static inline int64_t record_written_seq(const Record *record) {
  return max64(record->seq, record->renewed_seq);
}

/* The seq that names the row of an external value. */
static inline int64_t record_value_seq(const Record *record) {
  return record->value_seq ? record->value_seq : record->seq;
}

/* What it counts for under max_bytes. */
static inline int64_t record_bytes(const Record *record) {
  return (int64_t)(record->key.size + record->value.size + record->tag.size);
}

#endif
