# A seeded stream of writes to a store `s`, and everything that can be read from it afterwards.

proc pick {choices} {
  lindex $choices [expr {int(rand() * [llength $choices])}]
}

proc below {limit} {
  expr {int(rand() * $limit)}
}

# One write at time NOW, in any of the forms that a statement replicator can carry.
proc random_write {now} {
  set key "'k[below 200]'"
  set counter "'n[below 5]'"
  set value [pick [list [below 1000] [below 1000].5 NULL "printf('%.*c', [below 3000], 'v')"]]
  set ttl [pick [list NULL [expr {1 + [below 30]}] [expr {1 + [below 900]}]]]
  set call "INSERT INTO s(op, key, value, now, ttl) VALUES"
  if {[below 50] == 0} {
    return [pick [list \
      "$call ('backup', NULL, NULL, $now, NULL)" \
      "$call ('restore', NULL, [below $now], $now, NULL)" \
      "$call ('sweep', NULL, [pick {NULL 3}], $now, NULL)" \
      "DELETE FROM s WHERE key GLOB 'k[below 10]*' AND now = $now"]]
  }
  pick [list \
    "REPLACE INTO s(key, value, now, ttl) VALUES ($key, $value, $now, $ttl)" \
    "INSERT OR IGNORE INTO s(key, value, now, ttl) VALUES ($key, $value, $now, $ttl)" \
    "UPDATE s SET value = $value WHERE key = $key AND now = $now" \
    "$call ('set', $key, $value, $now, $ttl)" \
    "$call ('delete', $key, NULL, $now, NULL)" \
    "$call ('renew', $key, NULL, $now, NULL)" \
    "$call ('incr', $counter, [below 9], $now, $ttl)"]
}

proc contents {connection} {
  $connection eval {
    SELECT key, quote(value), ttl, expires, since FROM s ORDER BY key;
    SELECT key, quote(value), since, until, reason FROM ttl_history('s') ORDER BY key, since;
    SELECT time, keys FROM ttl_backups('s');
    SELECT ttl_stats('s') ->> 'now';
  }
}
