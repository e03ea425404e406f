/* Connections with the library loaded, and SQL whose results can be compared. */
#ifndef KIT_SQL_H
#define KIT_SQL_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
/* SQL for a table with one column, i = 1..count. */
#define SERIES(count)                                                                              \
  "(WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT " #count                \
  ") SELECT i FROM n)"

/* Ends the process, for what leaves nothing more to test. */
_Noreturn void die(const char *format, ...);

/* Chooses what later connections load: a folder under $TEST_LIBRARIES, such as "." or "tiny". */
void use_library(const char *folder);
const char *library_path(void);
int load_library(sqlite3 *db);
/* `path` may be a URI. */
sqlite3 *open_plain(const char *path);
sqlite3 *open_database(const char *path);
void close_database(sqlite3 *db);
void copy_database(sqlite3 *to, sqlite3 *from);
/* Makes SQLite's random numbers, and so each store's hash, follow from the seed. */
void seed_sqlite(unsigned seed);

typedef struct {
  int code;        /* the primary result code */
  uint64_t digest; /* of every value and its type */
  char text[400];  /* the first values with spaces between, or the error message */
} Answer;

/* Runs statements until one fails. Takes nothing from SQLite's allocator that they do not. */
Answer answer_to(sqlite3 *db, const char *sql);
bool same_answer(const Answer *a, const Answer *b);

/* These take sqlite3_mprintf()'s formats. The last two die on an error. */
Answer ask(sqlite3 *db, const char *format, ...);
Answer must(sqlite3 *db, const char *format, ...);
int64_t number(sqlite3 *db, const char *format, ...);

/* SQL in which each `$` and a letter has been replaced by that letter's word. */
typedef struct {
  char text[2000];
} Sql;
typedef const char *Words[128];

Sql expand(const char *pattern, const Words words);

typedef struct {
  char text[24];
} Numeral;

Numeral numeral(int64_t value);

/* All that reads can see of a store, with its options and clock. */
Answer contents(sqlite3 *db, const char *store);
bool is_sound(sqlite3 *db, const char *store);

#endif
