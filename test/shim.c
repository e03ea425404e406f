// A loadable extension for the tests alone. It gives SQL what Tcl cannot reach in its own process.
//
//   set_system_clock(unix_seconds)  stops the clock of the default VFS there; NULL frees it
//   memory_used()                   the bytes that SQLite has allocated and not freed
//   pages_read()                    the pages that this connection has read from its files
//   limit_length(bytes)             sets this connection's SQLITE_LIMIT_LENGTH
//   checksum(id, body)              what a shadow table's ttlstore_sum should be
//   fork()                          the child's process id, or 0 in the child
//   exit_at_once()                  ends the process without running its exit handlers
//   wait_for(process_id)            the child's wait status, 0 for a clean exit

#include <sqlite3ext.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/wait.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

SQLITE_EXTENSION_INIT1

#define UNIX_EPOCH_JULIAN_MS 210866760000000
#define CHILD_HUNG_AFTER_SECONDS 60

static int (*real_time)(sqlite3_vfs *, sqlite3_int64 *);
static _Atomic sqlite3_int64 stopped_at; // Atomic because the reaper reads it. 0 while running.

static int system_time(sqlite3_vfs *vfs, sqlite3_int64 *julian_ms) {
  *julian_ms = stopped_at;
  return *julian_ms ? SQLITE_OK : real_time(vfs, julian_ms);
}

static void set_system_clock(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)context, (void)count;
  sqlite3_int64 unix_ms = (sqlite3_int64)(sqlite3_value_double(arguments[0]) * 1000 + 0.5);
  stopped_at = unix_ms ? unix_ms + UNIX_EPOCH_JULIAN_MS : 0;
}

static void memory_used(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)count, (void)arguments;
  sqlite3_result_int64(context, sqlite3_memory_used());
}

static void pages_read(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)count, (void)arguments;
  int pages = 0, unused = 0;
  sqlite3_db_status(sqlite3_context_db_handle(context), SQLITE_DBSTATUS_CACHE_MISS, &pages, &unused,
                    0);
  sqlite3_result_int(context, pages);
}

static void limit_length(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)count;
  sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH,
                sqlite3_value_int(arguments[0]));
}

static void checksum(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)count;
  const void *body = sqlite3_value_blob(arguments[1]);
  if (!body) return;
  XXH64_hash_t sum = XXH3_64bits_withSeed(body, (size_t)sqlite3_value_bytes(arguments[1]),
                                          (XXH64_hash_t)sqlite3_value_int64(arguments[0]));
  sqlite3_result_int64(context, (sqlite3_int64)sum);
}

static void fork_process(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)count, (void)arguments;
  pid_t child = fork();
  if (child == 0) alarm(CHILD_HUNG_AFTER_SECONDS);
  sqlite3_result_int(context, child);
}

static void exit_at_once(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)context, (void)count, (void)arguments;
  _exit(0);
}

static void wait_for(sqlite3_context *context, int count, sqlite3_value **arguments) {
  (void)count;
  int status = -1;
  waitpid(sqlite3_value_int(arguments[0]), &status, 0);
  sqlite3_result_int(context, status);
}

int sqlite3_shim_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  static const struct {
    const char *name;
    int arguments;
    void (*call)(sqlite3_context *, int, sqlite3_value **);
  } functions[] = {
      {"set_system_clock", 1, set_system_clock},
      {"memory_used", 0, memory_used},
      {"pages_read", 0, pages_read},
      {"limit_length", 1, limit_length},
      {"checksum", 2, checksum},
      {"fork", 0, fork_process},
      {"exit_at_once", 0, exit_at_once},
      {"wait_for", 1, wait_for},
  };
  (void)error;
  SQLITE_EXTENSION_INIT2(api)

  sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
  if (!real_time) real_time = vfs->xCurrentTimeInt64;
  vfs->xCurrentTimeInt64 = system_time;

  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    int rc = sqlite3_create_function(db, functions[i].name, functions[i].arguments, SQLITE_UTF8,
                                     NULL, functions[i].call, NULL, NULL);
    if (rc != SQLITE_OK) return rc;
  }
  return SQLITE_OK_LOAD_PERMANENTLY;
}
