/* The manifest: the one row that lists a map's runs. It is written again at each flush. */
#ifndef TTL_MANIFEST_H
#define TTL_MANIFEST_H

#include "lsm/run.h"

/* Empty when zeroed. */
typedef struct {
  uint64_t sum; /* its row's checksum, which no other state of any map has; 0 if it is not stored */
  int64_t flushes, last_serial;
  int64_t log_start; /* the number of the log's first row */
  Buffer runs;       /* oldest first, but a merge's output stands just before its inputs */
} Manifest;

/* Both also cover the storage's secret. */
TtlStatus manifest_read(Manifest *manifest, Storage *storage);
TtlStatus manifest_write(Manifest *manifest, Storage *storage);
void manifest_free(Manifest *manifest, const Storage *storage);

/* Puts an empty run at `index`. This and manifest_remove() move the others. */
TtlStatus manifest_insert(Manifest *manifest, Storage *storage, size_t index);
/* Leaves their rows alone. */
void manifest_remove(Manifest *manifest, const Storage *storage, size_t first, size_t count);

/* For the merge whose output is at `index`. */
size_t manifest_count_inputs(const Manifest *manifest, size_t index);
TtlStatus manifest_set_boundary(Manifest *manifest, const Storage *storage, size_t index,
                                Slice boundary);

static inline size_t manifest_count(const Manifest *manifest) {
  return manifest->runs.size / sizeof(Run);
}

static inline Run *manifest_run(const Manifest *manifest, size_t index) {
  return (Run *)(void *)manifest->runs.data + index;
}

#endif
