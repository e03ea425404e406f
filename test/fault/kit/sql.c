#include "sql.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  abort();
}

/* ---- Connections ---- */

static char library[1000];

void use_library(const char *folder) {
  snprintf(library, sizeof library, "%s/%s/ttlstore.%s", getenv("TEST_LIBRARIES"), folder,
           getenv("TEST_SUFFIX"));
}

const char *library_path(void) {
  return library;
}

int load_library(sqlite3 *db) {
  return sqlite3_load_extension(db, library, "sqlite3_ttlstore_init", NULL);
}

sqlite3 *open_plain(const char *path) {
  sqlite3 *db;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI;
  if (sqlite3_open_v2(path, &db, flags, NULL)) die("%s: %s", path, sqlite3_errmsg(db));
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, NULL);
  return db;
}

sqlite3 *open_database(const char *path) {
  sqlite3 *db = open_plain(path);
  if (load_library(db)) die("cannot load %s", library);
  return db;
}

void close_database(sqlite3 *db) {
  if (sqlite3_close(db)) die("cannot close: %s", sqlite3_errmsg(db));
}

void copy_database(sqlite3 *to, sqlite3 *from) {
  sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
  sqlite3_backup_step(backup, -1);
  if (sqlite3_backup_finish(backup)) die("cannot copy a database: %s", sqlite3_errmsg(to));
}

static unsigned sqlite_seed;

static int seeded_randomness(sqlite3_vfs *vfs, int size, char *bytes) {
  (void)vfs;
  memset(bytes, 0, (size_t)size);
  memcpy(bytes, &sqlite_seed, sizeof sqlite_seed);
  return size;
}

void seed_sqlite(unsigned seed) {
  sqlite_seed = seed;
  sqlite3_vfs_find(NULL)->xRandomness = seeded_randomness;
  sqlite3_randomness(0, NULL);
}

/* ---- Answers ---- */

static void add_value(Answer *answer, sqlite3_stmt *statement, int column) {
  char printed[32] = "NULL";
  int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_INTEGER)
    snprintf(printed, sizeof printed, "%lld", sqlite3_column_int64(statement, column));
  if (type == SQLITE_FLOAT)
    snprintf(printed, sizeof printed, "%.17g", sqlite3_column_double(statement, column));
  bool has_bytes = type == SQLITE_TEXT || type == SQLITE_BLOB;
  const char *bytes = has_bytes ? sqlite3_column_blob(statement, column) : printed;
  size_t size = has_bytes ? (size_t)sqlite3_column_bytes(statement, column) : strlen(printed);
  if (!bytes) bytes = "", size = 0;
  answer->digest = XXH64(bytes, size, answer->digest + (unsigned)type);

  size_t used = strlen(answer->text);
  if (used && used + 1 < sizeof answer->text) answer->text[used++] = ' ';
  size_t room = sizeof answer->text - 1 - used;
  memcpy(answer->text + used, bytes, size < room ? size : room);
}

Answer answer_to(sqlite3 *db, const char *sql) {
  Answer answer = {0};
  while (*sql && !answer.code) {
    sqlite3_stmt *statement;
    answer.code = sqlite3_prepare_v2(db, sql, -1, &statement, &sql);
    if (!statement) continue;
    while (sqlite3_step(statement) == SQLITE_ROW) {
      for (int i = 0; i < sqlite3_column_count(statement); i++) add_value(&answer, statement, i);
    }
    answer.code = sqlite3_finalize(statement);
  }
  if (!answer.code) return answer;
  answer = (Answer){.code = answer.code};
  snprintf(answer.text, sizeof answer.text, "%s", sqlite3_errmsg(db));
  return answer;
}

bool same_answer(const Answer *a, const Answer *b) {
  return a->code == b->code && a->digest == b->digest;
}

static Answer ask_with(sqlite3 *db, bool may_fail, const char *format, va_list arguments) {
  char *sql = sqlite3_vmprintf(format, arguments);
  Answer answer = answer_to(db, sql);
  if (answer.code && !may_fail) die("%s\n  in: %s", answer.text, sql);
  sqlite3_free(sql);
  return answer;
}

#define ASK_WITH_ARGUMENTS(answer, may_fail)                                                       \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  Answer answer = ask_with(db, may_fail, format, arguments);                                       \
  va_end(arguments)

Answer ask(sqlite3 *db, const char *format, ...) {
  ASK_WITH_ARGUMENTS(answer, true);
  return answer;
}

Answer must(sqlite3 *db, const char *format, ...) {
  ASK_WITH_ARGUMENTS(answer, false);
  return answer;
}

int64_t number(sqlite3 *db, const char *format, ...) {
  ASK_WITH_ARGUMENTS(answer, false);
  return strtoll(answer.text, NULL, 10);
}

Sql expand(const char *pattern, const Words words) {
  Sql sql = {""};
  for (size_t size = 0; *pattern; pattern++) {
    const char *word = *pattern == '$' ? words[(int)pattern[1]] : NULL;
    size_t length = word ? strlen(word) : 1;
    if (size + length >= sizeof sql.text) die("too long: %s", sql.text);
    memcpy(sql.text + size, word ? word : pattern, length);
    size += length;
    if (word) pattern++;
  }
  return sql;
}

Numeral numeral(int64_t value) {
  Numeral numeral;
  snprintf(numeral.text, sizeof numeral.text, "%lld", (long long)value);
  return numeral;
}

/* ---- Stores ---- */

Answer contents(sqlite3 *db, const char *store) {
  return ask(db,
             "SELECT json_extract(ttl_stats(%Q), '$.now', '$.live', '$.options');"
             "SELECT * FROM ttl_backups(%Q); SELECT *, since, tag FROM \"%w\";"
             "SELECT *, tag FROM ttl_history(%Q)",
             store, store, store, store);
}

bool is_sound(sqlite3 *db, const char *store) {
  return strcmp(ask(db, "SELECT ttl_check(%Q)", store).text, "ok") == 0;
}
