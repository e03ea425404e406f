/*
 * In WAL mode ttl_get skips the read lock while nothing has been committed. It must never miss a
 * commit that finished before it began. The same test must catch the copies made by broken/.
 */
#include "kit/fixture.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <time.h>

#define DATABASE "lockless.db"
#define WRITERS 2
#define READERS 2
#define WAL_INDEX_PAGE_BYTES 32768
#define WAL_HEADER_BYTES 48
#define GIVE_UP_SECONDS 300

static struct {
  atomic_long committed[WRITERS]; /* each writer counts up under its own key */
  atomic_long reads, lockless_reads, missed;
  atomic_bool stop;
} * shared;

/* ---- Seeing locks ---- */

static long locks;

static int count_file_lock(sqlite3_file *file, int level) {
  locks++;
  return real_methods(file)->xLock(file, level);
}

static int count_wal_lock(sqlite3_file *file, int offset, int count, int flags) {
  locks++;
  return real_methods(file)->xShmLock(file, offset, count, flags);
}

static void count_locks(sqlite3_io_methods *methods) {
  methods->xLock = count_file_lock;
  methods->xShmLock = count_wal_lock;
}

/* ---- The stress ---- */

static sqlite3 *open_shared(void) {
  sqlite3 *db = open_database(DATABASE);
  wait_eagerly(db);
  must(db, "PRAGMA synchronous = off");
  return db;
}

static void keep_writing(int writer) {
  static const char *const checkpoints[] = {"passive", "full", "restart", "truncate"};
  uint64_t random = (unsigned)writer;
  sqlite3 *db = open_shared();
  for (long count = 1; !shared->stop; count++) {
    /* Some values have rows of their own, so a read finds that it needs the lock after all. */
    must(db, "SELECT ttl_set(%d, printf('%%*d', %d, %ld), 0)", writer,
         random_below(&random, 8) ? 1 : 2100, count);
    shared->committed[writer] = count;
    switch (random_below(&random, 40)) {
    case 0: must(db, "PRAGMA wal_checkpoint(%s)", checkpoints[random_below(&random, 4)]); break;
    case 1: must(db, "BEGIN IMMEDIATE; SELECT ttl_set(%d, 0, 0); ROLLBACK", writer); break;
    case 2: close_database(db), db = open_shared(); break;
    default: pause_us(random_below(&random, 2) ? 0 : random_below(&random, 2000));
    }
  }
  close_database(db);
}

/* Called as the extension's own statements run, which widens the gaps that a commit can fall in. */
static int dawdle(unsigned event, void *random, void *statement, void *sql) {
  (void)event, (void)statement;
  if (!strstr(sql, "ttl_get") && !random_below(random, 4)) pause_us(100);
  return 0;
}

static void keep_reading(int reader) {
  uint64_t random = (unsigned)reader;
  sqlite3 *db = open_shared();
  sqlite3_stmt *get;
  sqlite3_prepare_v2(db, "SELECT ttl_get(?, 0)", -1, &get, NULL);
  sqlite3_trace_v2(db, SQLITE_TRACE_STMT, dawdle, &random);
  while (!shared->stop) {
    int writer = (int)random_below(&random, WRITERS);
    long locks_before = locks, committed = shared->committed[writer];
    sqlite3_bind_int(get, 1, writer);
    if (sqlite3_step(get) != SQLITE_ROW) die("%s", sqlite3_errmsg(db));
    shared->missed += sqlite3_column_int64(get, 0) < committed;
    sqlite3_reset(get);
    shared->lockless_reads += locks == locks_before;
    /* Leaves the writers some time on a machine with few cores. */
    if (++shared->reads % 200 == 0) pause_us(1);
  }
  sqlite3_finalize(get);
  close_database(db);
}

static void start_database(const char *journal_mode) {
  empty_folder();
  sqlite3 *db = open_shared();
  must(db, "PRAGMA journal_mode = %s; SELECT ttl_config('history', 'none')", journal_mode);
  close_database(db);
}

/* Ends after that many commits, or at the first missed one. */
static void stress(const char *library, int64_t commits) {
  memset(shared, 0, sizeof *shared);
  use_library(library);
  start_database("wal");
  pid_t children[WRITERS + READERS];
  for (int i = 0; i < WRITERS + READERS; i++)
    children[i] = spawn(i < WRITERS ? keep_writing : keep_reading, i);
  long done = 0;
  for (time_t end = time(NULL) + GIVE_UP_SECONDS;
       done < commits && !shared->missed && time(NULL) < end; pause_us(5000)) {
    done = 0;
    for (int i = 0; i < WRITERS; i++) done += shared->committed[i];
  }
  shared->stop = true;
  for (int i = 0; i < WRITERS + READERS; i++) check(!wait_for(children[i]), "a process failed");
  printf("%s: %ld commits, %ld reads, %ld of them with no lock, %ld missed a commit\n", library,
         done, shared->reads, shared->lockless_reads, shared->missed);
}

/* ---- When the lock may be skipped ---- */

static bool reads_take_locks(sqlite3 *db) {
  for (int i = 0; i < 10; i++) must(db, "SELECT ttl_get(1, 0)");
  long before = locks;
  must(db, "SELECT ttl_get(1, 0)");
  return locks > before;
}

static void check_conditions(void) {
  static const struct {
    const char *journal_mode, *parameters;
    bool takes_locks;
  } cases[] = {{"wal", "", false},
               {"delete", "", true},
               {"wal", "mode=ro", true},
               {"wal", "cache=shared", true},
               {"wal", "vfs=other", true}};
  sqlite3_vfs other = *sqlite3_vfs_find(NULL);
  other.zName = "other";
  sqlite3_vfs_register(&other, false);
  for (size_t i = 0; i < COUNT(cases); i++) {
    start_database(cases[i].journal_mode);
    sqlite3 *db =
        open_database(expand("file:" DATABASE "?$u", (Words){['u'] = cases[i].parameters}).text);
    check(reads_take_locks(db) == cases[i].takes_locks, "wrong locking in %s mode with '%s'",
          cases[i].journal_mode, cases[i].parameters);
    close_database(db);
  }
  sqlite3_vfs_unregister(&other);
}

static void check_changes_of_mode(void) {
  static const char *const modes[] = {"wal", "delete", "wal", "memory", "wal"};
  start_database("wal");
  sqlite3 *db = open_shared();
  for (int i = 0; i < (int)COUNT(modes); i++) {
    must(db, "PRAGMA journal_mode = %s", modes[i]);
    check(reads_take_locks(db) == i % 2, "wrong locking after a change to %s", modes[i]);
    sqlite3 *writer = open_shared();
    must(writer, "SELECT ttl_set(1, %d, 0)", i + 1);
    close_database(writer);
    check(number(db, "SELECT ttl_get(1, 0)") == i + 1, "a commit is missed in %s mode", modes[i]);
  }
  close_database(db);
}

static void check_old_read_in_shared_cache(bool by_flag) {
  start_database("wal");
  sqlite3 *writer = open_shared(), *siblings[2];
  must(writer, "SELECT ttl_set(1, 7, 0)");
  sqlite3_enable_shared_cache(!by_flag);
  for (int i = 0; i < 2; i++) {
    sqlite3_open_v2(DATABASE, &siblings[i],
                    SQLITE_OPEN_READWRITE | (by_flag ? SQLITE_OPEN_SHAREDCACHE : 0), NULL);
    sqlite3_db_config(siblings[i], SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, NULL);
    load_library(siblings[i]);
  }
  sqlite3_enable_shared_cache(false);
  check(reads_take_locks(siblings[0]), "reads in a shared cache should take the lock");
  must(siblings[1], "BEGIN; SELECT * FROM sqlite_master");
  must(writer, "SELECT ttl_delete(1, 0)");
  expect(ask(siblings[0], "SELECT ttl_get(1, 0)"), "7", "a get under a sibling's old read");
  must(siblings[1], "COMMIT");
  expect(ask(siblings[0], "SELECT ttl_get(1, 0)"), "NULL", "a get after a sibling's old read");
  for (int i = 0; i < 2; i++) close_database(siblings[i]);
  close_database(writer);
}

/* Only a SQLite built with SQLITE_ENABLE_SNAPSHOT has these functions. */
static void check_chosen_snapshot(void) {
  __typeof__(&sqlite3_snapshot_get) get;
  __typeof__(&sqlite3_snapshot_open) open;
  void *program = dlopen(NULL, RTLD_NOW);
  *(void **)&get = dlsym(program, "sqlite3_snapshot_get");
  *(void **)&open = dlsym(program, "sqlite3_snapshot_open");
  if (!get || !open) {
    puts("this SQLite has no sqlite3_snapshot_open() to test");
    return;
  }
  start_database("wal");
  sqlite3 *db = open_shared();
  sqlite3_snapshot *old = NULL;
  must(db, "SELECT ttl_set(1, 'old', 0); BEGIN");
  check(!get(db, "main", &old), "cannot take a snapshot");
  must(db, "COMMIT; SELECT ttl_set(1, 'new', 0)");
  check(!reads_take_locks(db), "reads should start with no lock");
  must(db, "BEGIN");
  check(!open(db, "main", old), "cannot open the snapshot");
  expect(ask(db, "SELECT ttl_get(1, 0); COMMIT; SELECT ttl_get(1, 0)"), "old new",
         "gets in and after a snapshot");
  sqlite3_free(old);
  close_database(db);
}

/* As when a writer is half way through the header, or the index is being rebuilt. */
static void check_unsettled_header(void) {
  start_database("wal");
  sqlite3 *db = open_shared();
  check(!reads_take_locks(db), "reads should start with no lock");
  sqlite3_file *file;
  volatile void *index;
  sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  file->pMethods->xShmMap(file, 0, WAL_INDEX_PAGE_BYTES, 0, &index);
  for (int byte = 0; byte < 2 * WAL_HEADER_BYTES; byte += 4) {
    long before = locks;
    ((volatile uint8_t *)index)[byte] ^= 1;
    must(db, "SELECT ttl_get(1, 0)");
    check(locks > before, "a change to byte %d of the headers went unseen", byte);
    check(!reads_take_locks(db), "reads should go back to taking no lock");
  }
  close_database(db);
}

void run_fixture(void) {
  shared = shared_memory(sizeof *shared);
  patch_files(count_locks);
  use_library("tiny");
  check_conditions();
  check_changes_of_mode();
  check_old_read_in_shared_cache(true);
  check_old_read_in_shared_cache(false);
  check_chosen_snapshot();
  check_unsettled_header();

  stress("tiny", short_or_long(1000, 100000));
  check(!shared->missed, "a read missed a commit");
  check(shared->lockless_reads > shared->reads / 4, "too few reads went without a lock");
  stress("../broken/blind", INT64_MAX);
  check(shared->missed, "the blind copy was not caught");
  stress("../broken/racing", INT64_MAX);
  check(shared->missed, "the racing copy was not caught");
}
