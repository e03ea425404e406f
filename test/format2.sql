-- How release 0.2.0, built with tiny blocks, wrote format2.db. That file is never written again.
PRAGMA page_size = 512;
SELECT ttl_test_clock(1700000000);

CREATE VIRTUAL TABLE s USING ttlstore(history=all);
INSERT INTO s(op, key, value, now, ttl, tag)
SELECT CASE value % 11 WHEN 3 THEN 'delete' WHEN 7 THEN 'renew' ELSE 'set' END,
  value * 37 % 150, iif(value % 11 IN (3, 7), NULL, value), value,
  iif(value % 11 IN (3, 7), NULL, 100 + value), iif(value % 11 IN (0, 1), 'tag' || (value % 3), NULL)
FROM generate_series(1, 400);
SELECT ttl_backup(400, 's'), ttl_renew(400 * 37 % 150, 401, 's'), ttl_claim('wanted', 401, 500, NULL, 's');
REPLACE INTO s(key, value, now, tag)
VALUES (0.5, NULL, 402, 7), ('12', 1.25, 402, '7'), (x'00ff', 'é', 402, x'01'), ('large', zeroblob(1500), 402, NULL);

CREATE VIRTUAL TABLE cache USING ttlstore(clock=wall, max_keys=3, default_ttl='1h');
INSERT INTO cache(key, value) VALUES ('a', 1), ('b', zeroblob(1200)), ('c', 3);
REPLACE INTO cache(key, value) VALUES ('b', printf('%.1300c', 'b'));
SELECT ttl_get('a', 'now', 'cache'), ttl_set('c', 4, 'now', 60, 'cache');

CREATE VIRTUAL TABLE events USING ttlstore(late=apply);
SELECT ttl_renew('a', 8, 'events'), ttl_delete('b', 9, 'events'), ttl_set('c', 1, 12, NULL, 'events');

CREATE TABLE history AS SELECT key, value, +since, +until, reason FROM ttl_history('s');
CREATE TABLE present AS SELECT key, value, ttl, expires, tag FROM s;
CREATE TABLE saved AS SELECT key, value, +ttl, tag FROM ttl_backup_keys(400, 's');
CREATE TABLE counts AS SELECT value AS time, ttl_count(value, 's') AS keys FROM generate_series(0, 900, 30);
VACUUM;
