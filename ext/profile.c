#include "profile.h"

#include "host/connection.h"
#include "host/error.h"
#include "host/statement.h"

#include <sys/stat.h>

/* Closing and forking wait for a sweep, so a sweep waits little for the lock. */
#define PROFILE_BUSY_MS 50

static const char *const profile_pragmas[] = {
    "synchronous",        "fullfsync",      "checkpoint_fullfsync", "wal_autocheckpoint",
    "journal_size_limit", "max_page_count", "cell_size_check",      "foreign_keys",
    "recursive_triggers", "temp_store"};

static const int profile_switches[] = {SQLITE_DBCONFIG_DEFENSIVE, SQLITE_DBCONFIG_TRUSTED_SCHEMA,
                                       SQLITE_DBCONFIG_ENABLE_TRIGGER,
                                       SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE};
#define PROFILE_SWITCHES (sizeof profile_switches / sizeof *profile_switches)

struct Profile {
  char *schema, *path, *uri, *pragmas;
  const char *vfs;
  struct stat file; /* This is zeroed if the VFS keeps its files out of the system's sight. */
  int switches[PROFILE_SWITCHES];
  int keeps_wal;
};

/* ---- Describing ---- */

static int profile_refuse(Connection *host, const char *reason) {
  return error_raise(
      host, SQLITE_ERROR,
      "the reaper needs a connection of its own to the database, but %s; call ttl_sweep instead",
      reason);
}

static int profile_check_locking(Connection *host, const char *schema, const Profile *profile) {
  const char *file = sqlite3_db_filename(connection_db(host), schema);
  if (sqlite3_uri_boolean(file, "nolock", false) || sqlite3_uri_boolean(file, "immutable", false) ||
      !sqlite3_strglob("*-none", profile->vfs)) {
    return profile_refuse(host, "this one takes no locks");
  }
  int64_t is_query_only;
  TRY(statement_ask(host, &is_query_only, "PRAGMA query_only"));
  if (is_query_only) return profile_refuse(host, "this one has query_only set");
  bool is_normal;
  TRY(statement_pragma_is(host, schema, "locking_mode", "normal", &is_normal));
  return is_normal ? SQLITE_OK : profile_refuse(host, "this one's locking_mode is not NORMAL");
}

static void profile_append_escaped(sqlite3_str *uri, const char *before, const char *text) {
  sqlite3_str_appendall(uri, before);
  for (; *text; text++) sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*text);
}

/* The parameters may be a VFS's own, or hold a key. Two would override our open flags. */
static char *profile_make_uri(const char *file) {
  sqlite3_str *uri = sqlite3_str_new(NULL);
  profile_append_escaped(uri, "file:", file);
  sqlite3_str_appendall(uri, "?");
  const char *key;
  for (int i = 0; (key = sqlite3_uri_key(file, i)); i++) {
    if (!strcmp(key, "mode") || !strcmp(key, "cache")) continue;
    profile_append_escaped(uri, "&", key);
    profile_append_escaped(uri, "=", sqlite3_uri_parameter(file, key));
  }
  return sqlite3_str_finish(uri);
}

static int profile_note_settings(Connection *host, const char *schema, Profile *profile) {
  for (size_t i = 0; i < PROFILE_SWITCHES; i++)
    sqlite3_db_config(connection_db(host), profile_switches[i], -1, &profile->switches[i]);
  profile->keeps_wal = -1;
  sqlite3_file_control(connection_db(host), schema, SQLITE_FCNTL_PERSIST_WAL, &profile->keeps_wal);
  /* This one is not copied, since the host may turn it on later and must then be able to rely on
   * it. */
  profile->pragmas = sqlite3_mprintf("PRAGMA secure_delete = ON;");
  for (size_t i = 0; profile->pragmas && i < sizeof profile_pragmas / sizeof *profile_pragmas;
       i++) {
    int64_t value;
    TRY(statement_ask(host, &value, "PRAGMA \"%w\".%s", schema, profile_pragmas[i]));
    profile->pragmas = sqlite3_mprintf("%zPRAGMA %s = %lld;", profile->pragmas, profile_pragmas[i],
                                       (long long)value);
  }
  return profile->pragmas ? SQLITE_OK : error_no_memory(host);
}

/* Trying is the only way to find out about a key, say, that the host gave its own connection. */
static int profile_try(Connection *host, const Profile *profile) {
  sqlite3 *db;
  int code = profile_open(profile, &db);
  bool is_thread_safe = db && sqlite3_db_mutex(db);
  sqlite3_close(db);
  if (code == SQLITE_NOMEM) return error_no_memory(host);
  if (code == SQLITE_NOTADB) return profile_refuse(host, "the file is encrypted");
  /* The lock that it met may be the host's own, which will pass. */
  if (code && code != SQLITE_BUSY)
    return error_raise(host, code, "the reaper cannot open the database: %s", sqlite3_errstr(code));
  if (is_thread_safe) return SQLITE_OK;
  return error_raise(host, SQLITE_ERROR,
                     "the reaper needs a thread-safe SQLite; call ttl_sweep instead");
}

static struct stat profile_find_file(const char *path) {
  struct stat file;
  return stat(path, &file) ? (struct stat){0} : file;
}

static int profile_fill(Connection *host, const char *schema, Profile *profile) {
  const char *file = sqlite3_db_filename(connection_db(host), schema);
  const sqlite3_vfs *vfs = NULL;
  sqlite3_file_control(connection_db(host), schema, SQLITE_FCNTL_VFS_POINTER, &vfs);
  *profile = (Profile){.schema = sqlite3_mprintf("%s", schema),
                       .path = sqlite3_mprintf("%s", file),
                       .uri = profile_make_uri(file),
                       .vfs = vfs->zName,
                       .file = profile_find_file(file)};
  if (!profile->schema || !profile->path || !profile->uri) return error_no_memory(host);
  TRY(profile_check_locking(host, schema, profile));
  TRY(profile_note_settings(host, schema, profile));
  return profile_try(host, profile);
}

int profile_describe(Connection *host, const char *schema, Profile **result) {
  Profile *profile = sqlite3_malloc(sizeof *profile);
  int code = profile ? profile_fill(host, schema, profile) : error_no_memory(host);
  if (code) profile_free(profile);
  *result = code ? NULL : profile;
  return code;
}

void profile_free(Profile *profile) {
  if (!profile) return;
  sqlite3_free(profile->schema);
  sqlite3_free(profile->path);
  sqlite3_free(profile->uri);
  sqlite3_free(profile->pragmas);
  sqlite3_free(profile);
}

/* ---- Using ---- */

int profile_open(const Profile *profile, sqlite3 **db) {
  *db = NULL;
  struct stat file = profile_find_file(profile->path);
  if (file.st_dev != profile->file.st_dev || file.st_ino != profile->file.st_ino)
    return SQLITE_CANTOPEN;
  int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_FULLMUTEX | SQLITE_OPEN_PRIVATECACHE;
  TRY(sqlite3_open_v2(profile->uri, db, flags, profile->vfs));
  sqlite3_busy_timeout(*db, PROFILE_BUSY_MS);
  for (size_t i = 0; i < PROFILE_SWITCHES; i++)
    sqlite3_db_config(*db, profile_switches[i], profile->switches[i], NULL);
  sqlite3_file_control(*db, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){profile->keeps_wal});
  /* Some of these read the schema, and so show that the file can be read. */
  return sqlite3_exec(*db, profile->pragmas, NULL, NULL, NULL);
}

bool profile_is_attached(const Profile *profile, sqlite3 *host) {
  const char *file = sqlite3_db_filename(host, profile->schema);
  return file && !strcmp(file, profile->path);
}
