# Steps that make one writing call, through its function or the op column.

namespace eval steps {
  # Makes a call either as a row for the op column or as a function with these arguments.
  proc expect_call {op row arguments script} {
    if {[chance 75]} {
      uplevel 1 [list expect "SELECT [call $op {*}$arguments]" $script]
    } else {
      uplevel 1 [list expect_change [op_sql [list [list '$op' {*}$row]]] "$script; list 1"]
    }
  }

  proc ttl_or_mistake {} {
    expr {[chance 2] ? -$times::tick : [times::ttl]}
  }

  proc put {} {
    lassign [list [data::key] [data::value] [times::for_event] [ttl_or_mistake]] key value now ttl
    set row [list [data::spelling $key] $value [times::now $now] [times::duration $ttl]]
    expect_call set $row $row {model::put $key $value $now $ttl}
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
    expect_call incr $row $row {model::increment $key $delta $now $ttl}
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
    list $key $token "CAST(readfile('$token') AS INTEGER)"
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
      expect "SELECT [times::column [call backup 'now']]" {model::backup $now; list $now}
    } else {
      expect_call backup [list NULL NULL $now NULL] $now {model::backup $now; list NULL}
    }
  }

  proc restore {} {
    lassign [list [times::for_write] [times::for_backup]] now backup_time
    lassign [list [times::now $now] [times::instant $backup_time]] now_sql time_sql
    expect_call restore [list NULL $time_sql $now_sql NULL] [list $now_sql $time_sql] {
      model::restore $now $backup_time
    }
    settle_recency
  }

  proc drop_backup {} {
    set time [times::for_backup]
    expect "SELECT [call drop_backup [times::instant $time]]" {model::drop_backup $time}
  }

  proc reset {} {
    if {[chance 50]} return
    sql "SELECT [call reset]"
    model::reset
  }

  # Changes an option to another value that the test allows.
  proc configure {} {
    set was_limited [model::is_limited]
    set option [pick {history history jitter max_keys max_bytes late}]
    set value [pick [dict get $trial::allowed $option]]
    if {$option eq "history"} {set value [expr {$value * $times::tick}]}
    if {!$was_limited && [string match max_* $option] && $value < Inf} {
      # Until there is a limit, a store need not keep track of use.
      configure_to $option 1000000000
      settle_recency
    }
    configure_to $option $value
  }

  proc configure_to {option value} {
    expect "SELECT [call config '$option' [connections::option_text $option $value]]" {
      model::configure $option $value
    }
  }
}
