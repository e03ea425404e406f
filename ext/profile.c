#include "profile.h"

#include "host/error.h"
#include "host/statement.h"

#include <sys/stat.h>

/* Closing and forking wait for a sweep, so a sweep waits little for the lock. */
#define TWIN_BUSY_MS 50

static const char *const twin_pragmas[] = {
    "synchronous",        "fullfsync",      "checkpoint_fullfsync", "wal_autocheckpoint",
    "journal_size_limit", "max_page_count", "cell_size_check",      "foreign_keys",
    "recursive_triggers", "temp_store"};

static const int twin_switches[] = {SQLITE_DBCONFIG_DEFENSIVE, SQLITE_DBCONFIG_TRUSTED_SCHEMA,
                                    SQLITE_DBCONFIG_ENABLE_TRIGGER,
                                    SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE};
#define TWIN_SWITCHES (sizeof twin_switches / sizeof *twin_switches)

struct Twin {
  char *schema, *path, *uri, *pragmas;
  const char *vfs;
  struct stat file; /* zeroed if the VFS keeps its files out of the system's sight */
  int switches[TWIN_SWITCHES];
  int keeps_wal;
};

/* ---- Describing ---- */

static int twin_refuse(Connection *host, const char *reason) {
  return fail(
      host, SQLITE_ERROR,
      "the reaper needs a connection of its own to the database, but %s; call ttl_sweep instead",
      reason);
}

static int twin_check_locking(Connection *host, const char *schema, const Twin *twin) {
  const char *file = sqlite3_db_filename(host->db, schema);
  if (sqlite3_uri_boolean(file, "nolock", false) || sqlite3_uri_boolean(file, "immutable", false) ||
      !sqlite3_strglob("*-none", twin->vfs)) {
    return twin_refuse(host, "this one takes no locks");
  }
  int64_t is_query_only;
  TRY(statement_ask(host, &is_query_only, "PRAGMA query_only"));
  if (is_query_only) return twin_refuse(host, "this one has query_only set");
  if (!statement_pragma_is(host, schema, "locking_mode", "normal"))
    return twin_refuse(host, "this one's locking_mode is not NORMAL");
  return SQLITE_OK;
}

static void twin_append_escaped(sqlite3_str *uri, const char *before, const char *text) {
  sqlite3_str_appendall(uri, before);
  for (; *text; text++) sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*text);
}

/* The parameters may be a VFS's own, or hold a key. Two would override the flags of twin_open(). */
static char *twin_make_uri(const char *file) {
  sqlite3_str *uri = sqlite3_str_new(NULL);
  twin_append_escaped(uri, "file:", file);
  sqlite3_str_appendall(uri, "?");
  const char *key;
  for (int i = 0; (key = sqlite3_uri_key(file, i)); i++) {
    if (!strcmp(key, "mode") || !strcmp(key, "cache")) continue;
    twin_append_escaped(uri, "&", key);
    twin_append_escaped(uri, "=", sqlite3_uri_parameter(file, key));
  }
  return sqlite3_str_finish(uri);
}

static int twin_note_settings(Connection *host, const char *schema, Twin *twin) {
  for (size_t i = 0; i < TWIN_SWITCHES; i++)
    sqlite3_db_config(host->db, twin_switches[i], -1, &twin->switches[i]);
  twin->keeps_wal = -1;
  sqlite3_file_control(host->db, schema, SQLITE_FCNTL_PERSIST_WAL, &twin->keeps_wal);
  /* This one is not copied, since the host may turn it on later and must then be able to rely on
   * it. */
  twin->pragmas = sqlite3_mprintf("PRAGMA secure_delete = ON;");
  for (size_t i = 0; twin->pragmas && i < sizeof twin_pragmas / sizeof *twin_pragmas; i++) {
    int64_t value;
    TRY(statement_ask(host, &value, "PRAGMA \"%w\".%s", schema, twin_pragmas[i]));
    twin->pragmas =
        sqlite3_mprintf("%zPRAGMA %s = %lld;", twin->pragmas, twin_pragmas[i], (long long)value);
  }
  return twin->pragmas ? SQLITE_OK : fail_for_memory(host);
}

/* Trying is the only way to find out about a key, say, that the host gave its own connection. */
static int twin_try(Connection *host, const Twin *twin) {
  sqlite3 *db;
  int code = twin_open(twin, &db);
  bool is_thread_safe = db && sqlite3_db_mutex(db);
  sqlite3_close(db);
  if (code == SQLITE_NOMEM) return fail_for_memory(host);
  if (code == SQLITE_NOTADB) return twin_refuse(host, "the file is encrypted");
  /* The lock that it met may be the host's own, which will pass. */
  if (code && code != SQLITE_BUSY)
    return fail(host, code, "the reaper cannot open the database: %s", sqlite3_errstr(code));
  if (is_thread_safe) return SQLITE_OK;
  return fail(host, SQLITE_ERROR, "the reaper needs a thread-safe SQLite; call ttl_sweep instead");
}

static struct stat twin_find_file(const char *path) {
  struct stat file;
  return stat(path, &file) ? (struct stat){0} : file;
}

static int twin_fill(Connection *host, const char *schema, Twin *twin) {
  const char *file = sqlite3_db_filename(host->db, schema);
  const sqlite3_vfs *vfs = NULL;
  sqlite3_file_control(host->db, schema, SQLITE_FCNTL_VFS_POINTER, &vfs);
  *twin = (Twin){.schema = sqlite3_mprintf("%s", schema),
                 .path = sqlite3_mprintf("%s", file),
                 .uri = twin_make_uri(file),
                 .vfs = vfs->zName,
                 .file = twin_find_file(file)};
  if (!twin->schema || !twin->path || !twin->uri) return fail_for_memory(host);
  TRY(twin_check_locking(host, schema, twin));
  TRY(twin_note_settings(host, schema, twin));
  return twin_try(host, twin);
}

int twin_describe(Connection *host, const char *schema, Twin **result) {
  Twin *twin = sqlite3_malloc(sizeof *twin);
  int code = twin ? twin_fill(host, schema, twin) : fail_for_memory(host);
  if (code) twin_free(twin);
  *result = code ? NULL : twin;
  return code;
}

void twin_free(Twin *twin) {
  if (!twin) return;
  sqlite3_free(twin->schema);
  sqlite3_free(twin->path);
  sqlite3_free(twin->uri);
  sqlite3_free(twin->pragmas);
  sqlite3_free(twin);
}

/* ---- Using ---- */

int twin_open(const Twin *twin, sqlite3 **db) {
  *db = NULL;
  struct stat file = twin_find_file(twin->path);
  if (file.st_dev != twin->file.st_dev || file.st_ino != twin->file.st_ino) return SQLITE_CANTOPEN;
  int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_FULLMUTEX | SQLITE_OPEN_PRIVATECACHE;
  TRY(sqlite3_open_v2(twin->uri, db, flags, twin->vfs));
  sqlite3_busy_timeout(*db, TWIN_BUSY_MS);
  for (size_t i = 0; i < TWIN_SWITCHES; i++)
    sqlite3_db_config(*db, twin_switches[i], twin->switches[i], NULL);
  sqlite3_file_control(*db, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){twin->keeps_wal});
  /* Some of these read the schema, and so show that the file can be read. */
  return sqlite3_exec(*db, twin->pragmas, NULL, NULL, NULL);
}

bool twin_is_attached(const Twin *twin, sqlite3 *host) {
  const char *file = sqlite3_db_filename(host, twin->schema);
  return file && !strcmp(file, twin->path);
}
