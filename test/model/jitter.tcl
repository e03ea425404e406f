# Jitter is some fixed function of key and time, so the model asks a scratch store for each
# deadline. That checks the bounds, and that every store and way of writing uses the same function.

namespace eval jitter {
  proc start {} {
    variable known {}
  }

  proc deadline {args} {
    variable known
    if {![dict exists $known $args]} {dict set known $args [ask {*}$args]}
    dict get $known $args
  }

  proc ask {key now ttl percent} {
    set clock [connections::setup clock]
    set scratch temp.scratch_${clock}_$percent
    db eval "
      CREATE VIRTUAL TABLE IF NOT EXISTS $scratch USING ttlstore(clock=$clock, jitter='$percent%');
      SELECT ttl_reset('$scratch')"
    if {$clock eq "wall"} {db eval "SELECT ttl_test_clock([times::plain $now])"}
    set now_sql [expr {$clock eq "wall" ? "'now'" : $now}]
    set deadline [db eval "
      INSERT INTO $scratch (key, now, ttl) VALUES ($key, $now_sql, [times::plain $ttl]);
      SELECT [times::column expires] FROM $scratch"]
    set early [expr {$now + $ttl - $deadline}]
    if {$early < 0 || $early * 100 > $ttl * $percent || $deadline <= $now} {
      error "jitter=$percent% gave key $key, set at $now for $ttl, the deadline $deadline"
    }
    return $deadline
  }
}
