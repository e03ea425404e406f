/* A fixture is a program that makes checks in an empty folder and ends by counting them. */
#ifndef KIT_FIXTURE_H
#define KIT_FIXTURE_H

#include "sql.h"

#include <sys/types.h>

/* Each fixture defines this. SQLite is not yet initialised when it is called. */
void run_fixture(void);

/* Counts a pass or a failure. The format is printf()'s, and describes the failure. */
bool check(bool passed, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The answer's text must match a GLOB pattern, and for the second be an error with that code. */
bool expect(Answer answer, const char *pattern, const char *what);
bool expect_error(Answer answer, int code, const char *pattern, const char *what);

/* The second under `make soak`, and otherwise the first. */
int64_t short_or_long(int64_t short_form, int64_t long_form);
void empty_folder(void);

/* The same sequence from the same state. */
unsigned random_below(uint64_t *state, unsigned bound);
void pause_us(unsigned microseconds);
/* Has a connection try a lock again far sooner than sqlite3_busy_timeout() would. */
void wait_eagerly(sqlite3 *db);

/* Zeroed memory that child processes share, for the life of the fixture. */
void *shared_memory(size_t size);
/* The child must open connections of its own, and the parent must have none open. */
pid_t spawn(void (*child)(int argument), int argument);
/* The child's wait status. */
int wait_for(pid_t child);

/* Has the default VFS, under its own name, pass each file's methods to `patch` when it opens. */
void patch_files(void (*patch)(sqlite3_io_methods *methods));
const sqlite3_io_methods *real_methods(const sqlite3_file *file);

#endif
