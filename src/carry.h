/*
 * Restoring a durable store without writing the keys that have not changed.
 *
 * For those, a restore only moves the deadline. So it writes the others in the ordinary way, and
 * then one KIND_CARRY record, which goes to every leaf and stands for a new version of each head
 * that is left (fold.c). Every connection then loads its keys again. Compaction spells the new
 * versions out when it next rewrites the leaf.
 */
#ifndef TTL_CARRY_H
#define TTL_CARRY_H

#include "backup.h"

/* How far a head is from the saved version that it repeats. An earlier restore moved all alike. */
typedef struct {
  int64_t time, seq;
} Drift;

typedef struct {
  bool keeps_cache; /* which has everything, so that no key is carried */
  bool is_crowded;  /* some leaf has so many carries that all should now be spelled out */
  int64_t keys, bytes;
  Drift drift;
  int64_t first_seq, last_seq, longest_ttl; /* among their saved versions */
} Carried;

/* Refills the cache with just the heads and saved versions of the keys that cannot be carried, as
 * if they were all that the store has. carry_finish() or a rollback must follow. */
TtlStatus carry_load_others(TtlStore *store, const Backup *backup, Carried *carried);
/* Once the others are written. A new version's seq is its saved one's plus `seq_step`, and no old
 * head's is past `last_old_seq`. */
TtlStatus carry_finish(TtlStore *store, const Backup *backup, const Carried *carried,
                       int64_t last_old_seq, int64_t seq_step);

#endif
