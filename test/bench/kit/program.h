// Other programs: peers, the sqlite3 shell, xz.
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include <stddef.h>
#include <sys/types.h>

// Arguments end with NULL. The program's output goes to a file, which program_output reads. Gives 0
// if the program is not installed.
pid_t program_start(const char *const *arguments);

// The exit status of a child. Fails the run if it was killed.
int program_wait(pid_t child);

// Fails the run unless the program is installed and succeeds.
void program_run(const char *const *arguments);

// What the last program wrote, with a terminator after it. The caller frees it.
char *program_output(size_t *bytes);

#endif
