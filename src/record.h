/*
 * Records: what the log carries and what memory holds, in the same bytes. doc/format.md has them.
 *
 * A version of a key is named by its `seq`. It is open while it is the key's newest, its "head",
 * and closed once something ends it. A record that repeats a seq restates that version.
 */
#ifndef TTL_RECORD_H
#define TTL_RECORD_H

#include "key.h"

#define NEVER INT64_MAX
#define MAX_SEQ ((INT64_C(1) << 48) - 1)

typedef enum {
  KIND_VALUE,
  KIND_CLAIM,       /* a head beside the key's own, whose value is the token */
  KIND_REMOVAL,     /* closes the key's head at `since`, for `reason` */
  KIND_RELEASE,     /* the same for its claim */
  KIND_DELETE_MARK, /* under late=apply, a delete or renew that a later arrival may need */
  KIND_RENEW_MARK,
  KIND_DUE,  /* `ttl` cells of dues.h now have `last` as their due */
  KIND_CARRY /* sets again each head up to `seq`, with the time that it had left at `last` */
} Kind;

typedef enum {
  OPEN = TTL_LIVE,
  REPLACED = TTL_REPLACED,
  DELETED = TTL_DELETED,
  EXPIRED = TTL_EXPIRED,
  EVICTED = TTL_EVICTED,
  RENEWED /* goes on under a new seq; this copy keeps the old deadline for a backup */
} Reason;

typedef struct {
  Reason reason;
  int64_t time, seq;
} Ending;

typedef struct {
  Kind kind;
  bool amended;  /* it may restate a version that had already closed */
  bool external; /* the value is in a row of its own, and only its type and size are here */
  TtlValue key, value;
  int64_t since, seq;
  int64_t ttl;         /* in a mark, the jitter; in a due, the cells; in a carry, what seqs gain */
  int64_t last;        /* the last live instant, so that every deadline differs from NEVER */
  int64_t renewed_seq; /* 0 if it never was */
  int64_t first_last;  /* `last` before any renew that a late write can take back */
  Ending end;
} Record;

/* The first byte is kind | reason << 3 | flags, the second key type | value type << 3 | flags. */
enum { FLAG_AMENDED = 0x40, FLAG_EXTERNAL = 0x80 };
enum { FLAG_OWN_DEADLINE = 0x40, FLAG_RENEWED = 0x80 };

/* A record ready to be copied out, so that its size is known before its place is found. */
typedef struct {
  uint8_t fields[2 + 10 * MAX_VARINT_BYTES];
  size_t fields_size, size;
} Encoding;

void record_encode(const Record *record, Encoding *encoding);
void record_write(const Record *record, const Encoding *encoding, uint8_t *out);
/* False unless the bytes begin with a valid record, which then borrows from them. */
bool record_decode(const uint8_t *bytes, size_t size, Record *record);

/* The same for bytes that are known to be valid. */
void record_read(const uint8_t *bytes, size_t size, Record *record);

static inline bool record_is_amended(const uint8_t *bytes) {
  return bytes[0] & FLAG_AMENDED;
}

static inline bool record_is_carry(const uint8_t *bytes) {
  return (bytes[0] & 7) == KIND_CARRY;
}

static inline bool record_has_key(const Record *record) {
  return record->kind < KIND_DUE;
}

static inline bool record_is_head(const Record *record) {
  return record->kind <= KIND_CLAIM && record->end.reason == OPEN;
}

static inline bool record_is_removal(const Record *record) {
  return record->kind == KIND_REMOVAL || record->kind == KIND_RELEASE;
}

/* Which of a key's two heads a record concerns. */
static inline Kind record_lane(const Record *record) {
  return record->kind == KIND_CLAIM || record->kind == KIND_RELEASE ? KIND_CLAIM : KIND_VALUE;
}

typedef enum { LEAVES_HEAD, RESTATES_HEAD, CLOSES_HEAD } Effect;

/* What a record does to the head of its key and lane. */
static inline Effect record_effect(const Record *record, const Record *head) {
  if (record->seq == head->seq) return RESTATES_HEAD;
  return record_is_head(record) || record_is_removal(record) ? CLOSES_HEAD : LEAVES_HEAD;
}

/* How a new head or a removal ends the head before it. */
static inline Ending record_as_ending(const Record *record) {
  return (Ending){record_is_removal(record) ? record->end.reason : REPLACED, record->since,
                  record->seq};
}

static inline bool record_has_until(const Record *record) {
  return record->last != NEVER || record->end.reason != OPEN;
}

/* The first instant at which it is not live, given that it has one. */
static inline int64_t record_until(const Record *record) {
  bool cut_short = record->end.reason != OPEN && record->end.time <= record->last;
  return cut_short ? record->end.time : wrapping_add(record->last, 1);
}

/* The rule of expiry: since <= time < until. So a head has expired once `last` is past. */
static inline bool record_is_live(const Record *record, int64_t time) {
  return record->since <= time && time <= record->last &&
         (record->end.reason == OPEN || time < record->end.time);
}

/* The ttl that a version has left at `time`, or 0 for none. False if that is no valid ttl. */
static inline bool record_time_left(const Record *record, int64_t time, int64_t *ttl) {
  *ttl = 0;
  return record->last == NEVER ||
         (!__builtin_sub_overflow(record->last + 1, time, ttl) && *ttl > 0);
}

/* What it counts for under max_bytes. */
static inline int64_t record_bytes(const Record *record) {
  return (int64_t)(record->key.size + record->value.size);
}

#endif
