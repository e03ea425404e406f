#include "fixture.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A child that outlives its parent ends by itself. */
#define CHILD_SECONDS 600
#define LOCK_RETRY_US 200
#define MOST_LOCK_RETRIES 200000

/* ---- Checks ---- */

static long passes, failures;

bool check(bool passed, const char *format, ...) {
  ++*(passed ? &passes : &failures);
  if (passed) return true;
  va_list arguments;
  va_start(arguments, format);
  fputs("FAIL ", stdout);
  vprintf(format, arguments);
  putchar('\n');
  va_end(arguments);
  return false;
}

bool expect_error(Answer answer, int code, const char *pattern, const char *what) {
  return check(answer.code == code && !sqlite3_strglob(pattern, answer.text),
               "%s\n  expected code %d: %s\n  got code %d: %s", what, code, pattern, answer.code,
               answer.text);
}

bool expect(Answer answer, const char *pattern, const char *what) {
  return expect_error(answer, SQLITE_OK, pattern, what);
}

int64_t short_or_long(int64_t short_form, int64_t long_form) {
  const char *form = getenv("FORM");
  return form && strcmp(form, "long") == 0 ? long_form : short_form;
}

void empty_folder(void) {
  DIR *folder = opendir(".");
  if (!folder) die("cannot list the scratch folder");
  for (const struct dirent *entry; (entry = readdir(folder));) unlink(entry->d_name);
  closedir(folder);
}

int main(void) {
  char scratch[1000];
  const char *parent = getenv("TMPDIR");
  snprintf(scratch, sizeof scratch, "%s/ttlstore-XXXXXX", parent ? parent : "/tmp");
  if (!mkdtemp(scratch) || chdir(scratch)) die("cannot make %s", scratch);
  setvbuf(stdout, NULL, _IOLBF, 0);
  run_fixture();
  check(sqlite3_memory_used() == 0, "%lld bytes leaked", sqlite3_memory_used());
  empty_folder();
  rmdir(scratch);
  printf("%ld passed, %ld failed\n", passes, failures);
  return failures > 0;
}

/* ---- Chance and time ---- */

unsigned random_below(uint64_t *state, unsigned bound) {
  *state = *state * UINT64_C(6364136223846793005) + 1;
  return (unsigned)(*state >> 33) % bound;
}

void pause_us(unsigned microseconds) {
  nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L}, NULL);
}

static int retry_lock(void *unused, int retries) {
  (void)unused;
  pause_us(LOCK_RETRY_US);
  return retries < MOST_LOCK_RETRIES;
}

void wait_eagerly(sqlite3 *db) {
  sqlite3_busy_handler(db, retry_lock, NULL);
}

/* ---- Processes ---- */

void *shared_memory(size_t size) {
  int file = open("shared", O_RDWR | O_CREAT | O_EXCL, 0600);
  if (file < 0 || ftruncate(file, (off_t)size)) die("cannot make a file to share");
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) die("cannot share memory");
  close(file);
  unlink("shared");
  return memory;
}

pid_t spawn(void (*child)(int argument), int argument) {
  pid_t process = fork();
  if (process < 0) die("cannot fork");
  if (process) return process;
  alarm(CHILD_SECONDS);
  child(argument);
  exit(0);
}

int wait_for(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/* ---- Files ---- */

typedef struct {
  sqlite3_io_methods patched;
  const sqlite3_io_methods *real;
} Methods;

static int (*real_open)(sqlite3_vfs *, const char *, sqlite3_file *, int, int *);
static void (*patch_methods)(sqlite3_io_methods *);

static int open_patched(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                        int *flags_used) {
  static Methods known[4]; /* one for each style of locking */
  int code = real_open(vfs, name, file, flags, flags_used);
  if (!file->pMethods) return code;
  Methods *methods = known;
  while (methods->real && methods->real != file->pMethods) methods++;
  if (!methods->real) {
    *methods = (Methods){*file->pMethods, file->pMethods};
    patch_methods(&methods->patched);
  }
  file->pMethods = &methods->patched;
  return code;
}

void patch_files(void (*patch)(sqlite3_io_methods *methods)) {
  sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
  patch_methods = patch;
  real_open = vfs->xOpen;
  vfs->xOpen = open_patched;
}

const sqlite3_io_methods *real_methods(const sqlite3_file *file) {
  return ((const Methods *)file->pMethods)->real;
}
