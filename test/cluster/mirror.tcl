# A store `s`, and its mirror in ordinary tables. A write is a row of the table `log`, whose
# triggers keep the mirror, so both change in the same transaction. The row's number is the time of
# the write.
#
#   $MIRROR_SCHEMA
#   random_transaction ID   {KIND SQL ...}: the requests of a transaction; the last commits it.
#                           Each value that it sets begins with its ID.
#   $MIRROR_CHECKS            {NAME SQL ...}: queries that return the rows where the two differ.

source $root/test/package/workload.tcl

set MIRROR_SCHEMA {
  CREATE VIRTUAL TABLE s USING ttlstore;
  CREATE TABLE log(now INTEGER PRIMARY KEY, id, by_trigger, op, key, value, ttl);
  CREATE TABLE versions(key, value, ttl, since, expires, ended, reason);
  CREATE INDEX unended ON versions(key) WHERE ended IS NULL;
  CREATE TABLE saved(time, key, value, ttl);
  CREATE VIEW clock AS SELECT coalesce(max(now), 0) AS now FROM log;
  CREATE VIEW backups AS SELECT now AS time FROM log WHERE op = 'backup';
  CREATE VIEW live AS SELECT * FROM versions WHERE ended IS NULL;

  CREATE TRIGGER write_store AFTER INSERT ON log WHEN new.by_trigger BEGIN
    INSERT INTO s(op, key, value, now, ttl) VALUES (new.op, new.key, new.value, new.now, new.ttl);
  END;

  CREATE TRIGGER write_mirror AFTER INSERT ON log BEGIN
    UPDATE versions SET ended = expires, reason = 'expired'
    WHERE ended IS NULL AND expires <= new.now;

    UPDATE versions SET expires = new.now + ttl
    WHERE new.op = 'renew' AND key = new.key AND ended IS NULL;

    INSERT INTO saved SELECT new.now, key, value, expires - new.now FROM live
    WHERE new.op = 'backup';

    INSERT INTO versions(key, value, ttl, since, expires)
    SELECT new.key, new.value, new.ttl, new.now, new.now + new.ttl
    WHERE new.op = 'set' OR new.op = 'incr' AND NOT EXISTS (SELECT 1 FROM live WHERE key = new.key)
    UNION ALL
    SELECT key, value + new.value, ttl, new.now, expires FROM live
    WHERE new.op = 'incr' AND key = new.key
    UNION ALL
    SELECT key, value, ttl, new.now, new.now + ttl FROM saved
    WHERE new.op = 'restore' AND time = (SELECT max(time) FROM backups WHERE time <= new.value);

    UPDATE versions SET ended = new.now, reason = 'replaced'
    WHERE ended IS NULL AND since < new.now AND key IN (SELECT key FROM live WHERE since = new.now);

    UPDATE versions SET ended = new.now, reason = 'deleted'
    WHERE ended IS NULL AND since < new.now AND
      (new.op = 'delete' AND key = new.key OR
       new.op = 'restore' AND EXISTS (SELECT 1 FROM backups WHERE time <= new.value));
  END;
}

set MIRROR_FUNCTIONS {
  set     {ttl_set(key, value, now, ttl, 's')}
  delete  {ttl_delete(key, now, 's')}
  renew   {ttl_renew(key, now, 's')}
  incr    {ttl_incr(key, value, now, ttl, 's')}
  backup  {ttl_backup(now, 's')}
  restore {ttl_restore(now, value, 's')}
  sweep   {ttl_sweep(now, value, 's')}
}

# Returns an op, and SQL for its key, value and ttl. A restore with no backup would leave the
# store's clock behind the log's, so a restore names a time after the first backup.
proc random_op {id} {
  set key 'k[below 150]'
  set ttl [pick [list NULL [expr {1 + [below 30]}] [expr {1 + [below 900]}]]]
  set value "'$id ' || printf('%.*c', [pick {1 5 10 20 40 80 160 2500}], 'v')"
  if {[below 40] == 0} {
    set backup_time "(SELECT max(1, now - [below 300]) FROM clock)"
    return [pick [list {backup NULL NULL NULL} {backup NULL NULL NULL} \
      [list restore NULL $backup_time NULL] [list sweep NULL [pick {NULL 3}] NULL]]]
  }
  pick [list {*}[lrepeat 4 [list set $key $value $ttl]] [list delete $key NULL NULL] \
    [list renew $key NULL NULL] [list incr 'n[below 5]' [below 9] $ttl]]
}

proc log_sql {id by_trigger op key value ttl} {
  return "INSERT INTO log VALUES (NULL, $id, $by_trigger, '$op', $key, $value, $ttl)"
}

append MIRROR_SCHEMA [log_sql 0 1 backup NULL NULL NULL]

proc random_transaction {id} {
  if {[below 3] == 0} {return [list execute [log_sql $id 1 {*}[random_op $id]]]}
  set requests {execute {BEGIN IMMEDIATE}}
  set last_row "FROM log WHERE now = (SELECT now FROM clock)"
  for {set count [below 6]} {$count >= 0} {incr count -1} {
    set op [random_op $id]
    lappend requests execute [log_sql $id 0 {*}$op] {*}[pick [list \
      [list query "SELECT [dict get $::MIRROR_FUNCTIONS [lindex $op 0]] $last_row"] \
      [list execute "INSERT INTO s(op, key, value, now, ttl)
                     SELECT op, key, value, now, ttl $last_row"]]]
  }
  lappend requests execute COMMIT
}

# The rows that one query gives more often than the other, each with the difference.
proc difference {columns store mirror} {
  return "WITH sides($columns, side) AS (SELECT *, 1 FROM ($store) UNION ALL
                                         SELECT *, -1 FROM ($mirror))
          SELECT $columns, sum(side) FROM sides GROUP BY $columns HAVING sum(side) LIMIT 5"
}

# A renew moves a deadline only while the key is live, so `ended` tells the truth about the past.
set LIVE_AT_T {since <= t AND t < coalesce(ended, expires, t + 1)}
set SAMPLE_TIMES {
  (SELECT max(0, clock.now - value) AS t FROM clock, json_each('[-500, -20, 0, 1, 17, 300, 2000]'))
}

set MIRROR_CHECKS [list \
  keys [difference {key, value, ttl, since, expires} \
    {SELECT key, value, ttl, since, expires FROM s} \
    {SELECT key, value, ttl, since, expires FROM live}] \
  look-ups [difference {key, value} \
    {SELECT key, ttl_get(key, clock.now, 's') FROM (SELECT DISTINCT key FROM versions), clock} \
    {SELECT key, live.value FROM (SELECT DISTINCT key FROM versions) LEFT JOIN live USING (key)}] \
  counts [difference {t, count} \
    "SELECT t, ttl_count(t, 's') FROM $SAMPLE_TIMES" \
    "SELECT t, (SELECT count(*) FROM versions WHERE $LIVE_AT_T) FROM $SAMPLE_TIMES"] \
  "past reads" [difference {t, key, value} \
    "SELECT t, key, value FROM $SAMPLE_TIMES JOIN s ON now = t" \
    "SELECT t, key, value FROM $SAMPLE_TIMES JOIN versions ON $LIVE_AT_T"] \
  history [difference {key, value, since, until, reason} \
    {SELECT key, value, since, until, reason FROM ttl_history('s')} \
    {SELECT key, value, since, coalesce(ended, expires), reason FROM versions}] \
  backups [difference {time, keys} \
    {SELECT time, keys FROM ttl_backups('s')} \
    {SELECT time, count(key) FROM backups LEFT JOIN saved USING (time) GROUP BY time}] \
  "saved keys" [difference {time, key, value, ttl} \
    {SELECT time, key, value, ttl FROM backups, ttl_backup_keys(time, 's')} \
    {SELECT time, key, value, ttl FROM saved}] \
  soundness {SELECT damage FROM (SELECT ttl_check('s') AS damage) WHERE damage <> 'ok'}]

# Returns {NAME ROWS ...} for the checks that fail. RUN is a command prefix that runs a query.
proc mirror_differences {run {names {}}} {
  set differences {}
  dict for {name sql} $::MIRROR_CHECKS {
    if {$names ne "" && $name ni $names} continue
    set rows [{*}$run $sql]
    if {$rows ne ""} {lappend differences $name $rows}
  }
  return $differences
}
