# Steps that make one writing call, through its function or the op column.

namespace eval steps {
  # Makes a call either as a function with these arguments or as a row for the op column. Only the
  # row can have a tag, which the script finds in `tag`.
  proc expect_call {op row arguments script} {
    upvar 1 tag tag
    set tag [data::tag]
    if {$tag eq "NULL" && [chance 75]} {
      uplevel 1 [list expect "SELECT [call $op {*}$arguments]" $script]
    } else {
      set row [list '$op' {*}$row [data::spelling $tag]]
      uplevel 1 [list expect_change [op_sql [list $row]] "$script; list 1"]
    }
  }

  proc ttl_or_mistake {} {
    expr {[chance 2] ? -$times::tick : [times::ttl]}
  }

  proc put {} {
    lassign [list [data::key] [data::value] [times::for_event] [ttl_or_mistake]] key value now ttl
    set row [list [data::spelling $key] $value [times::now $now] [times::duration $ttl]]
    expect_call set $row $row {model::put $key $value $now $ttl $tag}
  }

  proc add {} {
    lassign [list [data::key] [data::value] [times::for_write] [ttl_or_mistake]] key value now ttl
    set row [list [data::spelling $key] $value [times::now $now] [times::duration $ttl]]
    expect_call add $row $row {model::add $key $value $now $ttl $tag}
  }

  proc expect_event {op} {
    lassign [list [data::key] [times::for_event]] key now
    lassign [list [data::spelling $key] [times::now $now]] key_sql now_sql
    expect_call $op [list $key_sql NULL $now_sql NULL] [list $key_sql $now_sql] {
      model::$op $key $now
    }
  }

  proc renew {} {
    expect_event renew
  }

  proc delete {} {
    expect_event delete
  }

  proc increment {} {
    lassign [list [data::key] [between -5 9] [times::for_write] [times::ttl]] key delta now ttl
    set row [list [data::spelling $key] $delta [times::now $now] [times::duration $ttl]]
    expect_call incr $row $row {model::increment $key $delta $now $ttl $tag}
  }

  proc take {} {
    lassign [list [data::key] [times::for_write]] key now
    expect "SELECT quote([call take [data::spelling $key] [times::now $now]])" {
      list [model::take $key $now]
    }
  }

  # ---- Claims. A token is random, so it goes by the name of the file that holds it.

  proc claim {} {
    lassign [list [data::key] [times::for_write] [times::ticks 1 60]] key now lease
    set window [expr {[chance 30] ? Inf : [times::ticks 1 200]}]
    set token token[dict size $connections::files]
    set call [call claim [data::spelling $key] [times::now $now] [times::duration $lease] \
      [times::duration $window]]
    expect "SELECT writefile('$token', ifnull($call, '')) > 0" {
      model::claim $key $token $now $lease [expr {$window == Inf ? 0 : $window}]
    }
  }

  # {key token SQL}: mostly a claim that was granted, sometimes a stale or foreign token.
  proc some_claim {} {
    set key [pick [dict keys $model::store(claims)]]
    set token [lindex [model::lookup claims $key] 0]
    if {$key eq "" || [chance 15]} {set key [data::key]}
    if {$token eq "" || [chance 15]} {set token [pick [dict keys $connections::files]]}
    if {$token eq ""} {return [list $key none 1]}
    list $key $token [token_sql $token]
  }

  proc token_sql {token} {
    return "CAST(readfile('$token') AS INTEGER)"
  }

  proc fill {} {
    lassign [some_claim] key token token_sql
    lassign [list [data::value] [times::for_write] [times::ttl]] value now ttl
    expect "SELECT [call fill $key $token_sql $value [times::now $now] [times::duration $ttl]]" {
      model::fill $key $token $value $now $ttl
    }
  }

  proc release {} {
    lassign [some_claim] key token token_sql
    set now [times::for_write]
    expect "SELECT [call release $key $token_sql [times::now $now]]" {
      model::release $key $token $now
    }
  }

  # ---- The whole store

  # Writes also reclaim, so only what expired since the last one is sure to be left for the sweep.
  proc sweep {} {
    set now [times::for_write]
    set budget [pick {Inf Inf 1 3 50}]
    set least [expr {min($budget, [model::expiries $model::store(clock) $now])}]
    set most [expr {min($budget, [model::expiries -Inf $now])}]
    set call [call sweep [times::now $now] [times::shown $budget]]
    set swept [expect "SELECT $call BETWEEN $least AND $most" {model::sweep $now; list 1}]
    if {$swept && $budget == Inf && [chance 50]} {
      expect "SELECT [call stats] ->> 'size'" {llength [model::live_keys $now]}
    }
  }

  proc backup {} {
    set now [times::for_write]
    if {[model::is_wall]} {
      expect "SELECT [times::column [call backup 'now']]" {model::backup $now}
    } else {
      expect_call backup [list NULL NULL $now NULL] $now {model::backup $now; list NULL}
    }
  }

  proc restore {} {
    set now [times::for_write]
    set now_sql [times::now $now]
    lassign [times::for_backup] time_sql - last
    expect_call restore [list NULL $time_sql $now_sql NULL] [list $now_sql $time_sql] {
      model::restore $now $last
    }
    settle_recency
  }

  proc drop_backup {} {
    times::catch_up
    lassign [times::for_backup] time_sql from to
    expect_call drop_backup [list NULL $time_sql NULL NULL] [list $time_sql] {
      model::drop_backups $from $to
    }
  }

  proc reset {} {
    if {[chance 50]} return
    expect_call reset {NULL NULL NULL NULL} {} {model::reset; list NULL}
  }

  proc forget {} {
    set key [data::key]
    set key_sql [data::spelling $key]
    expect_call forget [list $key_sql NULL NULL NULL] [list $key_sql] {model::forget $key}
  }

  # Nothing says what a late write does to a renew that a rewind has left in effect, or which keys
  # go if those that come back are over a limit.
  proc is_rewind_defined {time} {
    if {![model::fits [model::contents $time] [model::claimed $time]]} {return 0}
    if {"apply" ni [dict get $trial::allowed late]} {return 1}
    foreach key [model::keys] {
      set replayed [model::replay $key [model::events_through $key $time]]
      if {$replayed ne [model::versions_through $key $time]} {return 0}
    }
    return 1
  }

  proc rewind {} {
    times::catch_up
    set time [times::for_read]
    if {![is_rewind_defined $time]} return
    set present [model::present]
    set time_sql [times::named $time]
    expect_call rewind [list NULL $time_sql NULL NULL] [list $time_sql] {model::rewind $time}
    # A claim that had run out comes back only if no write had removed it.
    dict for {key claim} $model::store(claims) {
      lassign $claim token end
      set now [model::present]
      if {$end <= $now || $end > $present} continue
      expect "SELECT [call release $key [token_sql $token] $now] IN (0, 1)" {
        model::release $key $token $now
      }
    }
    settle_recency
  }

  # On a sound store it changes nothing.
  proc repair {} {
    expect "SELECT [call repair] ->> 'keys'" {
      model::move_clock [model::present]
      llength [model::live_keys [model::present]]
    }
  }

  # Changes an option to another value that the test allows.
  proc configure {} {
    set was_limited [model::is_limited]
    set option [pick [list history {*}$trial::OPTIONS]]
    set value [connections::option_value $option [pick [dict get $trial::allowed $option]]]
    if {!$was_limited && [string match max_* $option] && $value < Inf} {
      # Until there is a limit, a store need not keep track of use.
      configure_to $option 1000000000
      settle_recency
    }
    configure_to $option $value
  }

  proc configure_to {option value} {
    set text [connections::option_text $option $value]
    expect_call config [list '$option' $text NULL NULL] [list '$option' $text] {
      model::configure $option $value
    }
  }
}
