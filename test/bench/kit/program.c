#include "program.h"

#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_FILE "output"

extern char **environ;

pid_t program_start(const char *const *arguments) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, OUTPUT_FILE,
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  pid_t child = 0;
  int error = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error && error != ENOENT) fail("%s: %s", arguments[0], strerror(error));
  return error ? 0 : child;
}

int program_wait(pid_t child) {
  int status;
  if (waitpid(child, &status, 0) != child || !WIFEXITED(status)) fail("a child process was killed");
  return WEXITSTATUS(status);
}

void program_run(const char *const *arguments) {
  pid_t child = program_start(arguments);
  if (!child) fail("%s is not installed", arguments[0]);
  if (program_wait(child) != 0) fail("%s failed", arguments[0]);
}

char *program_output(size_t *bytes) {
  struct stat status;
  FILE *file = fopen(OUTPUT_FILE, "rb");
  if (!file || fstat(fileno(file), &status) != 0) fail("%s: %s", OUTPUT_FILE, strerror(errno));
  char *output = resize(NULL, (size_t)status.st_size + 1);
  *bytes = fread(output, 1, (size_t)status.st_size, file);
  output[*bytes] = '\0';
  fclose(file);
  return output;
}
