# What a store must answer, written to be plainly right rather than fast. Nothing is ever swept or
# compacted: each key has a log of events in time order, and its versions follow from that log.
#
# Keys and values are SQL literals. Times are integers (milliseconds on the wall clock), and Inf
# stands for "never" and "no limit". A call that must fail throws REFUSED with a pattern for the
# message; `attempt` then puts the state back.

namespace eval model {
  variable store     ;# All the state, so a copy of it is a savepoint.
  variable wall -Inf ;# The wall clock's reading; -Inf for a manual clock.

  proc create {options} {
    variable store
    array set store {history Inf late error max_keys Inf max_bytes Inf jitter 0 evicts 1}
    array set store $options
    reset
  }

  proc reset {} {
    variable store
    array set store {
      clock -Inf changed -Inf oldest -Inf barrier -Inf
      events {} versions {} backups {} claims {} recency {}
    }
  }

  proc save {} {array get ::model::store}
  proc load {state} {array set ::model::store $state}

  proc refuse {pattern} {throw REFUSED $pattern}

  # Runs a script in the caller's scope, and leaves no trace of it if it is refused.
  proc attempt {script} {
    set before [save]
    try {
      uplevel 1 $script
    } trap REFUSED pattern {
      load $before
      refuse $pattern
    }
  }

  proc lookup {field key} {
    variable store
    if {[dict exists $store($field) $key]} {dict get $store($field) $key}
  }

  # ---- Time

  proc present {} {
    expr {max($::model::store(clock), $::model::wall)}
  }

  proc is_wall {} {
    expr {$::model::wall > -Inf}
  }

  # A write that finds nothing to do need not store the wall clock's reading. Until the next change,
  # `clock` and `oldest` are then only the latest that they can be.
  proc is_clock_exact {} {
    expr {![is_wall] || $::model::store(changed) == $::model::store(clock)}
  }

  proc change {now} {
    set ::model::store(changed) $now
    advance $now
  }

  proc advance {now} {
    variable store
    if {[is_wall] && $store(changed) == -Inf} return
    set store(clock) [expr {max($store(clock), $now)}]
    set store(oldest) [expr {max($store(oldest), $store(clock) - $store(history))}]
  }

  proc require_on_time {now} {
    if {$now < $::model::store(clock)} {refuse *}
  }

  proc earliest_write {} {
    variable store
    set backup_times [lmap backup $store(backups) {lindex $backup 0}]
    tcl::mathfunc::max $store(oldest) $store(barrier) {*}$backup_times
  }

  # For an event that makes no version. Only late=apply keeps it, so without that option no write
  # can be put before it afterwards.
  proc forget {now} {
    variable store
    if {$store(late) eq "error" && $store(history) != 0} {set store(barrier) $now}
  }

  # For sets, deletes and renews, which late=apply accepts in any order.
  proc require_placeable {now} {
    if {$::model::store(late) eq "error" || $now < [earliest_write]} {require_on_time $now}
  }

  proc require_covered {time} {
    if {$time < $::model::store(oldest)} {refuse *history*}
  }

  # The time that a read is answered for: the wall clock forgives a time cut to whole seconds.
  proc read_time {time} {
    variable store
    if {[is_wall] && $time < $store(oldest) && $time > $store(clock) - 1000} {
      return $store(clock)
    }
    require_covered $time
    return $time
  }

  proc deadline {key now ttl percent} {
    if {$ttl <= 0} {refuse *ttl*}
    if {$ttl == Inf} {return Inf}
    if {$now + $ttl >= 2**63} {refuse *}
    if {$percent == 0} {return [expr {$now + $ttl}]}
    jitter::deadline $key $now $ttl $percent
  }

  # ---- Versions: {value since expires ttl ended cause}

  proc until {version} {
    expr {min([dict get $version expires], [dict get $version ended])}
  }

  # A key's versions after one more event, which is no earlier than any before it.
  proc follow {key versions event} {
    set details [lassign $event now kind]
    set last [lindex $versions end]
    if {$last ne "" && $now < [until $last]} {
      if {$kind eq "renewed"} {
        dict set last expires [deadline $key $now [dict get $last ttl] {*}$details]
      } else {
        set last [dict replace $last ended $now cause $kind]
      }
      lset versions end $last
    }
    if {$kind eq "replaced"} {
      lassign $details value expires ttl
      lappend versions [dict create \
        value $value since $now expires $expires ttl $ttl ended Inf cause expired]
    }
    return $versions
  }

  proc record {key now args} {
    variable store
    set event [list $now {*}$args]
    dict lappend store(events) $key $event
    if {$now >= $store(clock)} {
      set versions [follow $key [lookup versions $key] $event]
    } else {
      # The sort is stable, so ties stay in order of arrival.
      set versions {}
      foreach event [lsort -integer -index 0 [lookup events $key]] {
        set versions [follow $key $versions $event]
      }
    }
    dict set store(versions) $key $versions
    if {[lindex $args 0] eq "replaced"} {change $now} else {advance $now}
  }

  # ---- Reads

  # The key's live version, or "".
  proc find {key time} {
    foreach version [lreverse [lookup versions $key]] {
      if {[dict get $version since] > $time} continue
      if {$time < [until $version]} {return $version}
      break
    }
  }

  proc is_live {key time} {
    expr {[find $key $time] ne ""}
  }

  proc value {key time} {
    require_covered $time
    if {[is_live $key $time]} {dict get [find $key $time] value} else {return NULL}
  }

  proc keys {} {
    data::sorted [dict keys $::model::store(versions)]
  }

  proc live_keys {time} {
    require_covered $time
    lmap key [keys] {
      if {![is_live $key $time]} continue
      set key
    }
  }

  # Rows of ttl_history for one key: {value since until reason}.
  proc history {key} {
    lmap version [lookup versions $key] {
      set until [until $version]
      if {$until <= $::model::store(oldest)} continue
      set reason [expr {$until > [present] ? "NULL" : "'[dict get $version cause]'"}]
      list [dict get $version value] [dict get $version since] $until $reason
    }
  }

  # How many keys were left to expire at a time in (after, through].
  proc expiries {after through} {
    llength [lmap versions [dict values $::model::store(versions)] {
      set last [lindex $versions end]
      if {$last eq "" || [dict get $last cause] ne "expired"} continue
      if {[until $last] <= $after || [until $last] > $through} continue
    }]
  }

  # ---- Size limits

  proc is_limited {} {
    expr {min($::model::store(max_keys), $::model::store(max_bytes)) < Inf}
  }

  proc use {key} {
    dict unset ::model::store(recency) $key
    dict set ::model::store(recency) $key {}
  }

  proc touch {key time} {
    if {[is_live $key $time] && [find $key $time] eq [lindex [lookup versions $key] end]} {use $key}
  }

  # Whether a dictionary of keys and values is within the limits.
  proc fits {contents} {
    variable store
    set bytes [tcl::mathop::+ {*}[lmap literal $contents {data::size $literal}]]
    expr {[dict size $contents] <= $store(max_keys) && $bytes <= $store(max_bytes)}
  }

  # The live keys and values, least recently used first.
  proc contents {} {
    concat {*}[lmap key [dict keys $::model::store(recency)] {
      set version [find $key [present]]
      if {$version eq ""} continue
      list $key [dict get $version value]
    }]
  }

  proc evict {key} {
    record $key [present] evicted
  }

  # With `evicts` off, the victims are the store's choice and the caller reports them.
  proc make_room {} {
    if {![is_limited] || !$::model::store(evicts)} return
    while {![fits [set contents [contents]]]} {evict [lindex $contents 0]}
  }

  # ---- Writes

  proc write {key value now expires ttl} {
    require_placeable $now
    if {$expires <= $now} {return [delete $key $now]}
    if {![fits [list $key $value]]} {refuse *max_*}
    dict unset ::model::store(claims) $key
    record $key $now replaced $value $expires $ttl
    use $key
    make_room
  }

  proc put {key value now ttl} {
    write $key $value $now [deadline $key $now $ttl $::model::store(jitter)] $ttl
    return NULL
  }

  proc delete {key now} {
    require_placeable $now
    set was_live [is_live $key $now]
    dict unset ::model::store(claims) $key
    record $key $now deleted
    if {!$was_live} {forget $now}
    return $was_live
  }

  proc renew {key now} {
    require_placeable $now
    record $key $now renewed $::model::store(jitter)
    forget $now
    use $key
    is_live $key $now
  }

  # A new value under the deadline and ttl that the key has.
  proc update {key value now} {
    require_on_time $now
    set version [find $key $now]
    write $key $value $now [dict get $version expires] [dict get $version ttl]
  }

  proc move {old new now conflict} {
    require_on_time $now
    set version [find $old $now]
    if {$new ne $old && [is_live $new $now] && $conflict ne "REPLACE"} {refuse *REPLACE*}
    dict with version {write $new $value $now $expires $ttl}
    if {$new ne $old} {delete $old $now}
    return 1
  }

  proc increment {key delta now ttl} {
    require_on_time $now
    if {![is_live $key $now]} {
      put $key $delta $now $ttl
      return $delta
    }
    if {![regexp {^'?(-?\d+)(\.0|')?$} [value $key $now] - value]} {refuse *integer*}
    incr value $delta
    if {$value < -2**63 || $value >= 2**63} {refuse *overflow*}
    update $key $value $now
    return $value
  }

  proc take {key now} {
    require_on_time $now
    set value [value $key $now]
    delete $key $now
    return $value
  }

  proc sweep {now} {
    require_on_time $now
    change $now
  }

  proc configure {option value} {
    variable store
    advance [present]
    set store($option) $value
    advance [present]
    make_room
    return NULL
  }

  # ---- Claims: {token end}

  proc holder {key now} {
    lassign [lookup claims $key] token end
    if {$token ne "" && $now < $end} {return $token}
  }

  # Whether the claim is granted. It then goes by the caller's name for its token.
  proc claim {key token now lease window} {
    require_on_time $now
    set version [find $key $now]
    if {[holder $key $now] ne ""} {return 0}
    if {$version ne "" && [dict get $version expires] - $now > $window} {return 0}
    dict set ::model::store(claims) $key [list $token [expr {$now + $lease}]]
    change $now
    return 1
  }

  proc release {key token now} {
    require_on_time $now
    advance $now
    if {[holder $key $now] ne $token} {return 0}
    dict unset ::model::store(claims) $key
    return 1
  }

  proc fill {key token value now ttl} {
    if {![release $key $token $now]} {return 0}
    put $key $value $now $ttl
    return 1
  }

  # ---- Backups: {time {key {value remaining} ...}}

  proc backup {now} {
    variable store
    require_on_time $now
    set saved {}
    foreach key [live_keys $now] {
      set version [find $key $now]
      set remaining [expr {[dict get $version expires] - $now}]
      dict set saved $key [list [dict get $version value] $remaining]
    }
    lappend store(backups) [list $now $saved]
    change $now
  }

  proc restore {now backup_time} {
    variable store
    require_on_time $now
    foreach backup $store(backups) {
      if {[lindex $backup 0] <= $backup_time} {set saved [lindex $backup 1]}
    }
    if {![info exists saved]} {return 0}
    if {![fits [dict map {key entry} $saved {lindex $entry 0}]]} {refuse *max_*}
    foreach key [live_keys $now] {
      if {![dict exists $saved $key]} {delete $key $now}
    }
    dict for {key entry} $saved {
      lassign $entry value remaining
      record $key $now replaced $value [deadline $key $now $remaining 0] $remaining
      use $key
    }
    array set store [list claims {} barrier $now]
    change $now
    return 1
  }

  proc drop_backup {time} {
    variable store
    advance [present]
    set count [llength $store(backups)]
    set store(backups) [lsearch -all -inline -not -exact -index 0 $store(backups) $time]
    expr {$count - [llength $store(backups)]}
  }
}
