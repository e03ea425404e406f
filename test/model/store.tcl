# What a store must answer, written to be plainly right rather than fast. Nothing is ever swept or
# compacted: each key has a log of events in time order, and its versions follow from that log.
#
# Keys and values are SQL literals. Times are integers (milliseconds on the wall clock), and Inf
# stands for "never" and "no limit". A call that must fail throws REFUSED with a pattern for the
# message; `attempt` then puts the state back.

namespace eval model {
  variable store     ;# All the state, so a copy of it is a savepoint.
  variable wall -Inf ;# The wall clock's reading, which never goes back; -Inf for a manual clock.
  variable reads     ;# By connection, the keys it has read, in order, each with {serial version_id}.
  variable serial 0

  proc create {options} {
    variable store
    array set store {passed {}}
    variable reads {}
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
    expr {[is_wall] ? $::model::wall : $::model::store(clock)}
  }

  # When a write at `now` takes effect. On the wall clock, a backup has its time to itself.
  proc stamp {now} {
    set newest [lindex $::model::store(backups) end 0]
    expr {$now == $::model::wall && $newest ne "" && $newest >= $now ? $newest + 1 : $now}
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
    set ::model::store(changed) [expr {max($::model::store(changed), [stamp $now])}]
    advance $now
  }

  # Every write that is carried out, bar a repair and a reset, comes through here.
  proc advance {now} {
    pass_on_reads
    move_clock $now
  }

  proc move_clock {now} {
    variable store
    if {[is_wall] && $store(changed) == -Inf} return
    set store(clock) [expr {max($store(clock), [stamp $now])}]
    set store(oldest) [expr {max($store(oldest), $store(clock) - $store(history))}]
  }

  proc require_on_time {now} {
    if {[stamp $now] < $::model::store(clock)} {refuse *}
  }

  proc earliest_write {} {
    variable store
    set backup_times [lmap backup $store(backups) {expr {[lindex $backup 0] + [is_wall]}}]
    tcl::mathfunc::max $store(oldest) $store(barrier) {*}$backup_times
  }

  # For an event that makes no version. Only late=apply keeps it, so without that option no write
  # can be put before it afterwards.
  proc mark {now} {
    variable store
    if {$store(late) eq "apply"} {return [change $now]}
    if {$store(history) == 0} return
    set store(barrier) $now
    if {$store(changed) == -Inf} {change $now}
  }

  # For sets, deletes and renews, which late=apply accepts in any order.
  proc require_placeable {now} {
    if {$::model::store(late) eq "error" || $now < [earliest_write]} {require_on_time $now}
  }

  proc require_covered {time} {
    if {$time < min($::model::store(oldest), [present])} {refuse *history*}
  }

  # What a read of `time`, given as `sql`, is answered from: a time, or {backup INDEX}. The wall
  # clock forgives a time cut to whole seconds.
  proc view {time sql} {
    variable store
    if {[is_wall] && $sql ne "'now'"} {
      set index [lsearch -exact -index 0 $store(backups) $time]
      if {$index >= 0} {return [list backup $index]}
      set latest [expr {min($store(clock), [present])}]
      if {$time < min($store(oldest), $latest) && $time > $latest - 1000} {return $latest}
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

  # ---- Versions: {id value tag since expires ttl ended cause}

  proc until {version} {
    expr {min([dict get $version expires], [dict get $version ended])}
  }

  proc is_current {version now} {
    expr {$version ne "" && [dict get $version ended] == Inf && $now < [dict get $version expires]}
  }

  # A key's versions after one more event, which is no earlier than any before it. A version lasts
  # at least one tick, even if a backup has put off its start.
  proc follow {key versions event} {
    set details [lassign $event stamp now kind]
    set last [lindex $versions end]
    if {[is_current $last $now]} {
      if {$kind eq "renewed"} {
        lassign $details from percent
        set expires [deadline $key $from [dict get $last ttl] $percent]
        dict set last expires [expr {max($expires, [dict get $last since] + 1)}]
      } else {
        dict set last ended $stamp
        if {$stamp < [dict get $last expires]} {dict set last cause $kind}
      }
      lset versions end $last
    }
    if {$kind eq "replaced"} {
      lassign $details id value tag expires ttl
      lappend versions [dict create id $id value $value tag $tag since $stamp \
        expires [expr {max($expires, $stamp + 1)}] ttl $ttl ended Inf cause expired]
    }
    return $versions
  }

  # The sort is stable, so ties stay in order of arrival.
  proc replay {key events} {
    set versions {}
    foreach event [lsort -integer -index 0 $events] {set versions [follow $key $versions $event]}
    return $versions
  }

  proc record {key now args} {
    variable store
    set event [list [stamp $now] $now {*}$args]
    dict lappend store(events) $key $event
    if {[stamp $now] >= $store(clock)} {
      dict set store(versions) $key [follow $key [lookup versions $key] $event]
    } else {
      dict set store(versions) $key [replay $key [lookup events $key]]
    }
    if {[lindex $args 0] eq "replaced"} {change $now} else {advance $now}
  }

  proc start_version {key now value tag expires ttl} {
    record $key $now replaced [incr ::model::serial] $value $tag $expires $ttl
    use $key
  }

  # ---- Reads

  # The key's live version in a view, or "".
  proc find {key time} {
    if {[llength $time] == 2} {
      set saved [lindex $::model::store(backups) [lindex $time 1] 1]
      return [if {[dict exists $saved $key]} {dict get $saved $key}]
    }
    if {$time >= [present]} {
      set last [lindex [lookup versions $key] end]
      return [if {[is_current $last $time]} {set last}]
    }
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
    if {[is_live $key $time]} {dict get [find $key $time] value} else {return NULL}
  }

  proc keys {} {
    data::sorted [dict keys $::model::store(versions)]
  }

  proc live_keys {time} {
    lmap key [keys] {
      if {![is_live $key $time]} continue
      set key
    }
  }

  # The versions of a key that ttl_history shows.
  proc history {key} {
    variable store
    lmap version [lookup versions $key] {
      if {[until $version] <= $store(oldest)} continue
      set version
    }
  }

  proc reason {version} {
    expr {[is_current $version [present]] ? "NULL" : "'[dict get $version cause]'"}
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

  # A read counts from its connection's next write. A rollback takes back that write, but not the
  # read, which the write after it passes on again.
  proc touch {key time} {
    variable reads
    set version [find $key $time]
    if {![is_limited] || $version eq ""} return
    set last [lindex [lookup versions $key] end]
    if {[dict get $version id] != [dict get $last id] || [dict get $last ended] < Inf} return
    dict set reads $connections::current $key {}
    dict unset reads $connections::current $key
    dict set reads $connections::current $key [list [incr ::model::serial] [dict get $version id]]
  }

  proc pass_on_reads {} {
    variable reads
    set connection $connections::current
    if {![dict exists $reads $connection]} return
    dict for {key read} [dict get $reads $connection] {
      if {[lindex $read 0] > [lookup passed $connection]} {use $key}
    }
    dict set ::model::store(passed) $connection $::model::serial
  }

  # Whether a read that is still to be passed on found a version that has been rolled back.
  proc has_read_undone_version {} {
    variable reads
    set connection $connections::current
    if {![dict exists $reads $connection]} {return 0}
    dict for {key read} [dict get $reads $connection] {
      lassign $read number id
      set ids [lmap version [lookup versions $key] {dict get $version id}]
      if {$number > [lookup passed $connection] && $id ni $ids} {return 1}
    }
    return 0
  }

  proc bytes {args} {
    tcl::mathop::+ {*}[lmap literal $args {data::size $literal}]
  }

  # Whether a dictionary of keys and versions, and claims on some keys, are within the limits.
  proc fits {contents {claimed {}}} {
    variable store
    if {[dict size $contents] > $store(max_keys)} {return 0}
    if {$store(max_bytes) == Inf} {return 1}
    set bytes [expr {[bytes {*}$claimed] + 8 * [llength $claimed]}]
    dict for {key version} $contents {
      incr bytes [bytes $key [dict get $version value] [dict get $version tag]]
    }
    expr {$bytes <= $store(max_bytes)}
  }

  # The live keys and their versions, least recently used first.
  proc contents {time} {
    dict map {key -} $::model::store(recency) {
      set version [find $key $time]
      if {$version eq ""} continue
      set version
    }
  }

  # The keys with live claims, the first to end first.
  proc claimed {time} {
    set ends [dict map {key claim} $::model::store(claims) {
      if {[lindex $claim 1] <= $time} continue
      lindex $claim 1
    }]
    dict keys [lsort -integer -stride 2 -index 1 $ends]
  }

  # Claims go only when one key is left.
  proc make_room {} {
    if {![is_limited]} return
    set now [present]
    while {![fits [set contents [contents $now]] [set claimed [claimed $now]]]} {
      if {[dict size $contents] <= 1 && $claimed ne ""} {
        dict unset ::model::store(claims) [lindex $claimed 0]
      } else {
        record [lindex $contents 0] $now evicted
      }
    }
  }

  # ---- Writes

  proc write {key value tag now expires ttl} {
    require_placeable $now
    if {$expires <= $now} {return [delete $key $now]}
    if {![fits [list $key [list value $value tag $tag]]]} {refuse *max_*}
    dict unset ::model::store(claims) $key
    start_version $key $now $value $tag $expires $ttl
    make_room
  }

  proc write_for {key value tag now ttl} {
    write $key $value $tag $now [deadline $key $now $ttl $::model::store(jitter)] $ttl
  }

  proc put {key value now ttl {tag NULL}} {
    write_for $key $value $tag $now [expr {$ttl == Inf ? $::model::store(default_ttl) : $ttl}]
    return NULL
  }

  proc add {key value now ttl {tag NULL}} {
    require_on_time $now
    if {$ttl <= 0} {refuse *ttl*}
    if {[is_live $key $now]} {return 0}
    put $key $value $now $ttl $tag
    return 1
  }

  proc delete {key now} {
    require_placeable $now
    set was_live [is_live $key $now]
    dict unset ::model::store(claims) $key
    record $key $now deleted
    if {!$was_live} {mark $now}
    return $was_live
  }

  # Under late=apply the ttl counts from the time at which the renew is logged.
  proc renew {key now} {
    require_placeable $now
    set from [expr {$::model::store(late) eq "apply" ? [stamp $now] : $now}]
    record $key $now renewed $from $::model::store(jitter)
    mark $now
    use $key
    is_live $key $now
  }

  # A new value or tag under the deadline and ttl that the key has.
  proc update {key now args} {
    require_on_time $now
    set version [dict replace [find $key $now] {*}$args]
    dict with version {write $key $value $tag $now $expires $ttl}
  }

  proc move {old new now conflict} {
    require_on_time $now
    set version [find $old $now]
    if {$new ne $old && [is_live $new $now] && $conflict ne "REPLACE"} {refuse *REPLACE*}
    dict with version {write $new $value $tag $now $expires $ttl}
    if {$new ne $old} {delete $old $now}
    return 1
  }

  proc increment {key delta now ttl {tag NULL}} {
    require_on_time $now
    if {![is_live $key $now]} {
      put $key $delta $now $ttl $tag
      return $delta
    }
    if {![regexp {^'?(-?\d+)(\.0|')?$} [value $key $now] - value]} {refuse *integer*}
    incr value $delta
    if {$value < -2**63 || $value >= 2**63} {refuse *overflow*}
    update $key $now value $value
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

  # ---- Erasing

  # Returns the number of versions that history or a backup had.
  proc forget {key} {
    variable store
    advance [present]
    set versions [history $key]
    set store(backups) [lmap backup $store(backups) {
      lassign $backup time saved
      if {[dict exists $saved $key]} {lappend versions [dict get $saved $key]}
      list $time [dict remove $saved $key]
    }]
    foreach field {events versions claims} {dict unset store($field) $key}
    llength [lsort -unique [lmap version $versions {dict get $version id}]]
  }

  # What is left of a key's events and versions when the clock goes back to `time`.
  proc events_through {key time} {
    lmap event [lookup events $key] {
      if {[lindex $event 0] > $time} continue
      set event
    }
  }

  proc versions_through {key time} {
    lmap version [lookup versions $key] {
      if {[dict get $version since] > $time} continue
      if {[dict get $version ended] <= $time} {set version} else {
        dict replace $version ended Inf cause expired
      }
    }
  }

  proc rewind {time} {
    variable store
    advance [present]
    if {$time >= $store(clock)} {return NULL}
    if {$time < $store(oldest)} {refuse *history*}
    foreach key [keys] {
      dict set store(events) $key [events_through $key $time]
      dict set store(versions) $key [versions_through $key $time]
    }
    set store(backups) [lmap backup $store(backups) {
      if {[lindex $backup 0] > $time} continue
      set backup
    }]
    set store(claims) [dict filter $store(claims) script {- claim} {
      expr {[lindex $claim 2] <= $time}
    }]
    array set store [list clock $time changed $time barrier [expr {min($store(barrier), $time)}]]
    return NULL
  }

  # ---- Claims: {token end since}

  proc holder {key now} {
    lassign [lookup claims $key] token end
    if {$token ne "" && $now < $end} {return $token}
  }

  # Whether the claim is granted. It then goes by the caller's name for its token.
  proc claim {key token now lease window} {
    variable store
    require_on_time $now
    set version [find $key $now]
    if {[holder $key $now] ne ""} {return 0}
    if {$version ne "" && [dict get $version expires] - $now > $window} {return 0}
    if {![fits {} [list $key]]} {refuse *max_*}
    set since [stamp $now]
    dict unset store(claims) $key
    dict set store(claims) $key [list $token [expr {max($now + $lease, $since + 1)}] $since]
    change $now
    make_room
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

  # ---- Backups: {time {key version ...}}

  # Returns its time.
  proc backup {now} {
    variable store
    require_on_time $now
    change $now
    set time $store(clock)
    lappend store(backups) [list $time [contents $time]]
    return $time
  }

  # The latest backup at or before a time, or "".
  proc backup_at {time} {
    lindex [lmap backup $::model::store(backups) {
      if {[lindex $backup 0] > $time} continue
      set backup
    }] end
  }

  proc restore {now backup_time} {
    variable store
    require_on_time $now
    lassign [backup_at $backup_time] time saved
    if {$time eq ""} {return 0}
    if {![fits $saved]} {refuse *max_*}
    foreach key [live_keys $now] {
      if {![dict exists $saved $key]} {record $key $now deleted}
    }
    dict for {key version} $saved {
      set left [expr {[dict get $version expires] - $time}]
      start_version $key $now [dict get $version value] [dict get $version tag] \
        [deadline $key $now $left 0] $left
    }
    array set store [list claims {} barrier $now]
    change $now
    return 1
  }

  proc drop_backups {from to} {
    variable store
    advance [present]
    set count [llength $store(backups)]
    set store(backups) [lmap backup $store(backups) {
      if {$from <= [lindex $backup 0] && [lindex $backup 0] <= $to} continue
      set backup
    }]
    expr {$count - [llength $store(backups)]}
  }
}
