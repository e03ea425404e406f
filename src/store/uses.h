/*
 * The keys that a connection has read, kept until a write of its own passes them on to storage.
 *
 * Reads are numbered. They stay here until the write commits, so a rollback loses none. If there
 * are too many, repeats go first, and then the oldest.
 */
#ifndef TTL_USES_H
#define TTL_USES_H

#include "base/key.h"

/* Empty when zeroed. */
typedef struct {
  Buffer reads; /* oldest first */
  uint64_t last_number;
  /* Where the last visit ended, and the last number that it saw. The next starts from there,
   * unless a rollback has undone that visit. */
  size_t unpassed_start;
  uint64_t passed;
} Uses;

/* Without memory the read goes unnoted, which can only make eviction less exact. */
void uses_note(Uses *uses, const TtlHost *host, const TtlValue *key);

typedef TtlStatus UseVisitor(void *state, const TtlValue *key, uint64_t number);

/* Visits the last read of each key, if its number is after `passed`. */
TtlStatus uses_visit(Uses *uses, const TtlHost *host, uint64_t passed, UseVisitor *visit,
                     void *state);
/* Forgets the reads that a commit has passed on. */
void uses_forget(Uses *uses, const TtlHost *host, uint64_t passed);

#endif
