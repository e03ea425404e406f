/* usage: host DATABASE LIBRARY STATEMENT...
 * Prints the rows of each statement as the sqlite3 shell does. With -DSQLITE_CORE, ttlstore is
 * linked in and there is no LIBRARY argument. */

#include <sqlite3.h>
#include <stdio.h>

#ifdef SQLITE_CORE
#include <ttlstore.h>
#endif

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused;
  (void)names;
  for (int i = 0; i < count; i++) printf("%s%s", i ? "|" : "", values[i] ? values[i] : "");
  putchar('\n');
  return 0;
}

int main(int argc, char **argv) {
  sqlite3 *db;
  char *error = NULL;
  int next = 1;
  if (argc < 3) return 2;

#ifdef SQLITE_CORE
  sqlite3_auto_extension((void (*)(void))sqlite3_ttlstore_init);
  int rc = sqlite3_open(argv[next++], &db);
#else
  int rc = sqlite3_open(argv[next++], &db);
  if (rc == SQLITE_OK) rc = sqlite3_enable_load_extension(db, 1);
  if (rc == SQLITE_OK) rc = sqlite3_load_extension(db, argv[next++], NULL, &error);
#endif

  while (rc == SQLITE_OK && next < argc) {
    rc = sqlite3_exec(db, argv[next++], print_row, NULL, &error);
  }
  if (rc != SQLITE_OK) fprintf(stderr, "%s\n", error ? error : sqlite3_errstr(rc));
  sqlite3_free(error);
  return sqlite3_close(db) != SQLITE_OK || rc != SQLITE_OK;
}
