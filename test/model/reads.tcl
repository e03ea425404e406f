# Steps that read the store.

namespace eval steps {
  namespace import ::random::* ::connections::*

  proc row_sql {} {
    join [list [data::literal key] quote(value) \
      {*}[lmap name {since expires ttl} {times::column $name}]] {, }
  }

  proc rows {keys time} {
    concat {*}[lmap key $keys {
      set version [model::find $key $time]
      if {$version eq ""} continue
      dict with version {list $key $value $since [times::shown $expires] [times::shown $ttl]}
    }]
  }

  # A FROM and WHERE clause for the store at a time, in one of the ways to name it.
  proc at {time} {
    if {$time == [model::present] && [chance 50]} {return "[store] WHERE 1"}
    set instant [times::instant $time]
    pick [list "[store] WHERE now = $instant" "[store]($instant) WHERE 1"]
  }

  proc get {} {
    set key [data::key]
    set time [times::for_read]
    set function [pick {get get get_at}]
    expect "SELECT quote([call $function [data::spelling $key] [times::instant $time]])" {
      set time [model::read_time $time]
      if {$function eq "get"} {model::touch $key $time}
      list [model::value $key $time]
    }
    if {[chance 50]} connections::warm
  }

  proc look_up {} {
    set key [data::key]
    set time [times::for_read]
    expect "SELECT [row_sql] FROM [at $time] AND key = [data::spelling $key]" {
      set time [model::read_time $time]
      model::touch $key $time
      rows [list $key] $time
    }
  }

  proc count {} {
    set time [times::for_read]
    set count [pick [list [call count [times::instant $time]] "count(*) FROM [at $time]"]]
    expect "SELECT $count" {llength [model::live_keys [model::read_time $time]]}
  }

  proc scan {{time {}}} {
    if {$time eq ""} {set time [times::for_read]}
    set order [pick {{} {} { ORDER BY key DESC}}]
    expect "SELECT [row_sql] FROM [at $time]$order" {
      set time [model::read_time $time]
      set keys [model::live_keys $time]
      rows [expr {$order eq "" ? $keys : [lreverse $keys]}] $time
    }
  }

  proc key_range {} {
    set time [times::for_read]
    lassign [data::sorted [list [data::key] [data::key]]] low high
    expect "SELECT [row_sql] FROM [at $time] AND key >= $low AND key < $high" {
      set keys [data::sorted $data::keys]
      set keys [lrange $keys [lsearch -exact $keys $low] [lsearch -exact $keys $high]-1]
      rows $keys [model::read_time $time]
    }
  }

  proc next_to_expire {} {
    set time [times::for_read]
    set until [expr {$time + [times::ticks 1 100]}]
    set range "expires <= [times::instant $until] ORDER BY expires LIMIT 5"
    expect "SELECT [times::column expires] FROM [at $time] AND $range" {
      set time [model::read_time $time]
      lrange [lsort -integer [lmap key [model::live_keys $time] {
        set expires [dict get [model::find $key $time] expires]
        if {$expires > $until} continue
        set expires
      }]] 0 4
    }
  }

  # The order of keys is not promised, and SQLite's sort keeps each key's versions in their order.
  proc expect_history {condition keys {from -Inf} {to Inf}} {
    if {![model::is_clock_exact] && $model::store(oldest) > -Inf} {
      append condition " AND ifnull([times::column until] > $model::store(oldest), 1)"
    }
    set columns "[data::literal key], quote(value), [times::column since], [times::column until]"
    expect "SELECT $columns, quote(reason) FROM [call history] WHERE $condition ORDER BY +key" {
      set rows {}
      foreach key $keys {
        foreach version [model::history $key] {
          lassign $version value since until reason
          if {$until < $from || $until > $to} continue
          lappend rows $key $value $since [times::shown $until] $reason
        }
      }
      set rows
    }
  }

  proc key_history {} {
    set key [data::key]
    expect_history "key = [data::spelling $key]" [list $key]
  }

  proc history {} {
    expect_history 1 [model::keys]
  }

  proc endings {} {
    lassign [lsort -integer [repeat 2 times::for_read]] from to
    expect_history "until BETWEEN [times::instant $from] AND [times::instant $to]" \
      [model::keys] $from $to
  }

  proc backups {} {
    expect "SELECT [times::column time], keys FROM [call backups]" {
      concat {*}[lmap backup $model::store(backups) {
        list [lindex $backup 0] [dict size [lindex $backup 1]]
      }]
    }
  }

  proc stats {} {
    expect "SELECT [call stats] ->> 'live', [call stats] ->> 'backups'" {
      list [llength [model::live_keys [model::present]]] [llength $model::store(backups)]
    }
  }

  proc check {} {
    expect "SELECT [call check]" {list ok}
  }

  proc everything {} {
    scan [times::present]
    history
    backups
    repeat 5 count
    check
  }
}
