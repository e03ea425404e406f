// The SQL with which each side keeps expiring keys in a table named `cache`. In every statement ?1
// is the key, ?2 the time, ?3 the value and ?4 the ttl.
#ifndef BENCH_DIALECT_H
#define BENCH_DIALECT_H

typedef enum { BY_TABLE, BY_FUNCTION, ROUTES } Route;

typedef struct {
  const char *set[ROUTES], *get[ROUTES], *get_at[ROUTES], *count[ROUTES];
} Dialect;

// REPLACE is the quicker overwrite in a WITHOUT ROWID table, and UPSERT in a rowid table.
extern const Dialect TTLSTORE_DIALECT, PLAIN_DIALECT, PLAIN_ROWID_DIALECT, PLAIN_HISTORY_DIALECT;

#define PLAIN_INDEX "CREATE INDEX cache_expires ON cache(expires);"

// Needs a column `since` in the table. A version that began and ended at one time cannot be read,
// so it is not kept.
#define PLAIN_HISTORY                                                                              \
  "CREATE TABLE past(key, since, until, expired, value, PRIMARY KEY(key, since)) WITHOUT ROWID;"   \
  "CREATE TRIGGER keep AFTER UPDATE ON cache WHEN new.since > old.since BEGIN"                     \
  "  INSERT INTO past VALUES (old.key, old.since, min(old.expires, new.since),"                    \
  "                           old.expires <= new.since, old.value);"                               \
  "END;"

// Ends an INSERT into the table with history.
#define PLAIN_HISTORY_UPSERT                                                                       \
  " ON CONFLICT DO UPDATE"                                                                         \
  " SET value = excluded.value, expires = excluded.expires, since = excluded.since"

// The clean-up job that a plain table needs where keys expire.
#define PLAIN_CLEAN_UP "DELETE FROM cache WHERE expires <= ?2"

#endif
