-- A tour of ttlstore in the sqlite3 shell. `make demo` runs it.
.mode box
.nullvalue NULL

.print "1. Three logins, at times 0, 10 and 20. Two expire after 30 ticks; one never does."
INSERT INTO ttlstore(key, value, now, ttl)
VALUES ('login:1', 'laptop', 0, 30), ('login:2', 'phone', 10, 30), ('login:3', 'kiosk', 20, NULL);
SELECT * FROM ttlstore WHERE now = 20;

.print "\n2. At 25, renew the first. At 45 the second has expired, with no clean-up job."
INSERT INTO ttlstore(op, key, now) VALUES ('renew', 'login:1', 25);
SELECT * FROM ttlstore WHERE now = 45;

.print "\n3. Back up at 45, delete everything by mistake at 50, and restore at 60."
.print "   Each key gets back the time that it had left."
INSERT INTO ttlstore(op, now) VALUES ('backup', 45);
DELETE FROM ttlstore WHERE now = 50;
INSERT INTO ttlstore(op, value, now) VALUES ('restore', 45, 60);
SELECT * FROM ttlstore;

.print "\n4. Any time can be read, past or future."
SELECT value AS time, ttl_get_at('login:1', value) AS "login:1", ttl_count(value) AS live,
       substr('###', 1, ttl_count(value)) AS plot
FROM generate_series(0, 70, 10);

.print "\n5. History says when and why each version ended."
SELECT * FROM ttl_history ORDER BY key, since;

.print "\n6. A store rolls back with the rest of the database."
BEGIN;
DELETE FROM ttlstore;
SELECT 'in the transaction' AS moment, count(*) AS live FROM ttlstore;
ROLLBACK;
SELECT 'after ROLLBACK' AS moment, count(*) AS live FROM ttlstore;

.print "\n7. On the wall clock: a cache of two pages evicts the least recently used."
CREATE VIRTUAL TABLE pages USING ttlstore(clock=wall, max_keys=2);
REPLACE INTO pages(key, value, ttl)
VALUES ('/', 'Home', '30m'), ('/news', 'News', '90s'), ('/help', 'Help', '7d');
SELECT key, value, ttl, datetime(expires, 'unixepoch') AS "expires (UTC)" FROM pages;

.print "\n8. A rate limit of three requests a minute."
CREATE VIRTUAL TABLE requests USING ttlstore(clock=wall);
SELECT value AS request,
       iif(ttl_incr('client:7', 1, 'now', '1m', 'requests') <= 3, 'served', 'refused') AS answer
FROM generate_series(1, 5);
