#include "dialect.h"

#define BOTH(sql)                                                                                  \
  { sql, sql }

#define TABLE_GET "SELECT value FROM cache WHERE key = ?1 AND now = ?2"
#define PLAIN_GET "SELECT value FROM cache WHERE key = ?1 AND expires > ?2"
#define PLAIN_COUNT "SELECT count(*) FROM cache WHERE expires > ?2"

const Dialect TTLSTORE_DIALECT = {
    .set = {"REPLACE INTO cache(key, now, value, ttl) VALUES (?1, ?2, ?3, ?4)",
            "SELECT ttl_set(?1, ?3, ?2, ?4, 'cache')"},
    .get = {TABLE_GET, "SELECT ttl_get(?1, ?2, 'cache')"},
    .get_at = {TABLE_GET, "SELECT ttl_get_at(?1, ?2, 'cache')"},
    .count = {"SELECT count(*) FROM cache WHERE now = ?2", "SELECT ttl_count(?2, 'cache')"},
};

const Dialect PLAIN_DIALECT = {
    .set = BOTH("REPLACE INTO cache(key, value, expires) VALUES (?1, ?3, ?2 + ?4)"),
    .get = BOTH(PLAIN_GET),
    .count = BOTH(PLAIN_COUNT),
};

const Dialect PLAIN_ROWID_DIALECT = {
    .set = BOTH("INSERT INTO cache(key, value, expires) VALUES (?1, ?3, ?2 + ?4)"
                " ON CONFLICT DO UPDATE SET value = excluded.value, expires = excluded.expires"),
    .get = BOTH(PLAIN_GET),
    .count = BOTH(PLAIN_COUNT),
};

const Dialect PLAIN_HISTORY_DIALECT = {
    .set = BOTH("INSERT INTO cache(key, value, expires, since)"
                " VALUES (?1, ?3, ?2 + ?4, ?2)" PLAIN_HISTORY_UPSERT),
    .get = BOTH(PLAIN_GET),
    .get_at = BOTH(PLAIN_GET " AND since <= ?2 UNION ALL"
                             " SELECT value FROM (SELECT value, until FROM past"
                             "   WHERE key = ?1 AND since <= ?2 ORDER BY since DESC LIMIT 1)"
                             " WHERE until > ?2"),
    .count = BOTH(PLAIN_COUNT),
};
