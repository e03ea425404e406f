/* I/O errors, a full disk, and a database at its max_page_count, in every scene. */
#include "kit/sweep.h"

static bool disk_is_full; /* then only writes fail */

static bool io_fails(void) {
  return !disk_is_full && fault_strikes();
}

static int failing_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
  return io_fails() ? SQLITE_IOERR_READ : real_methods(file)->xRead(file, bytes, size, offset);
}

static int failing_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
  if (!fault_strikes()) return real_methods(file)->xWrite(file, bytes, size, offset);
  real_methods(file)->xWrite(file, bytes, size / 2, offset);
  return disk_is_full ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int failing_truncate(sqlite3_file *file, sqlite3_int64 size) {
  return io_fails() ? SQLITE_IOERR_TRUNCATE : real_methods(file)->xTruncate(file, size);
}

/* Nothing here outlives the kernel's cache, so a sync that works need not wait for the disk. */
static int failing_sync(sqlite3_file *file, int flags) {
  (void)file, (void)flags;
  return io_fails() ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static void make_failing(sqlite3_io_methods *methods) {
  methods->xRead = failing_read;
  methods->xWrite = failing_write;
  methods->xTruncate = failing_truncate;
  methods->xSync = failing_sync;
}

/* With next to no cache, pages are read and spilled in the midst of the engine's work. */
static void starve_cache(sqlite3 *db) {
  must(db, "PRAGMA synchronous = full; PRAGMA cache_size = 1; PRAGMA shrink_memory");
}

static void limit_pages(sqlite3 *db, int64_t chance) {
  must(db, "PRAGMA max_page_count = %lld",
       (long long)(chance ? number(db, "PRAGMA page_count") + chance - 1 : INT32_MAX));
}

void run_fixture(void) {
  int64_t samples = short_or_long(1, 0);
  patch_files(make_failing);
  sweep(&(Fault){"an I/O error", SQLITE_IOERR, IN_FILE | IN_WAL_FILE, samples, starve_cache, NULL});
  disk_is_full = true;
  sweep(&(Fault){"a full disk", SQLITE_FULL, IN_FILE | IN_WAL_FILE, samples, starve_cache, NULL});
  sweep(&(Fault){"max_page_count", SQLITE_FULL, IN_MEMORY, samples, NULL, limit_pages});
}
