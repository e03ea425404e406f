# Steps that read the store.

namespace eval steps {
  namespace import ::random::* ::connections::*

  proc row_sql {} {
    join [list [data::literal key] quote(value) quote(tag) \
      {*}[lmap name {since expires ttl} {times::column $name}]] {, }
  }

  proc rows {keys view} {
    concat {*}[lmap key $keys {
      set version [model::find $key $view]
      if {$version eq ""} continue
      dict with version {list $key $value $tag $since [times::shown $expires] [times::shown $ttl]}
    }]
  }

  # Chooses a time to read. Sets the caller's `time`, `instant` to its SQL, and `at` to a FROM and
  # WHERE clause for the store then, in one of the ways to name it.
  proc choose_time {{chosen {}}} {
    upvar 1 time time instant instant at at
    set time [expr {$chosen eq "" ? [times::for_read] : $chosen}]
    set instant [times::instant $time]
    set at [pick [list "[store] WHERE now = $instant" "[store]($instant) WHERE 1"]]
    if {$time == [model::present] && [chance 50]} {
      set instant [times::now $time]
      set at "[store] WHERE 1"
    }
  }

  proc get {} {
    set key [data::key]
    choose_time
    set function [pick {get get get_at}]
    expect "SELECT quote([call $function [data::spelling $key] $instant])" {
      set view [model::view $time $instant]
      if {$function eq "get"} {model::touch $key $view}
      list [model::value $key $view]
    }
    if {[chance 50]} connections::warm
  }

  proc look_up {} {
    set key [data::key]
    choose_time
    expect "SELECT [row_sql] FROM $at AND key = [data::spelling $key]" {
      set view [model::view $time $instant]
      model::touch $key $view
      rows [list $key] $view
    }
  }

  proc count {} {
    choose_time
    expect "SELECT [pick [list [call count $instant] "count(*) FROM $at"]]" {
      llength [model::live_keys [model::view $time $instant]]
    }
  }

  proc scan {{chosen {}}} {
    choose_time $chosen
    set order [pick {{} {} { ORDER BY key DESC}}]
    expect "SELECT [row_sql] FROM $at$order" {
      set view [model::view $time $instant]
      set keys [model::live_keys $view]
      rows [expr {$order eq "" ? $keys : [lreverse $keys]}] $view
    }
  }

  # {condition keys}
  proc some_key_range {} {
    lassign [data::sorted [list [data::key] [data::key]]] low high
    set keys [data::sorted $data::keys]
    list "key >= $low AND key < $high" \
      [lrange $keys [lsearch -exact $keys $low] [lsearch -exact $keys $high]-1]
  }

  proc key_range {} {
    choose_time
    lassign [some_key_range] condition keys
    expect "SELECT [row_sql] FROM $at AND $condition" {rows $keys [model::view $time $instant]}
  }

  # {condition tags}
  proc some_tags {} {
    set tags [repeat [pick {1 1 2 4}] {pick $data::tags}]
    set spelled [join [lmap tag $tags {data::spelling $tag}] {, }]
    list [expr {[llength $tags] == 1 ? "tag = $spelled" : "tag IN ($spelled)"}] $tags
  }

  proc with_tags {keys tags view} {
    lmap key $keys {
      set version [model::find $key $view]
      if {$version eq "" || [dict get $version tag] ni $tags} continue
      set key
    }
  }

  proc tagged {} {
    choose_time
    lassign [some_tags] condition tags
    lassign [expr {[chance 25] ? [some_key_range] : [list 1 [model::keys]]}] range keys
    set direction [pick {ASC ASC DESC}]
    expect "SELECT [row_sql] FROM $at AND $condition AND $range ORDER BY key $direction" {
      set view [model::view $time $instant]
      set keys [with_tags $keys $tags $view]
      rows [expr {$direction eq "ASC" ? $keys : [lreverse $keys]}] $view
    }
  }

  proc next_to_expire {} {
    choose_time
    set until [expr {$time + [times::ticks 1 100]}]
    set range "expires <= [times::instant $until] ORDER BY expires LIMIT 5"
    expect "SELECT [times::column expires] FROM $at AND $range" {
      set view [model::view $time $instant]
      lrange [lsort -integer [lmap key [model::live_keys $view] {
        set expires [dict get [model::find $key $view] expires]
        if {$expires > $until} continue
        set expires
      }]] 0 4
    }
  }

  proc expect_backup_keys {condition keys} {
    lassign [times::for_backup] time_sql - last
    set columns "[data::literal key], quote(value), [times::column ttl], quote(tag)"
    expect "SELECT $columns FROM [call backup_keys $time_sql] WHERE $condition ORDER BY key" {
      lassign [model::backup_at $last] time saved
      concat {*}[lmap key $keys {
        if {![dict exists $saved $key]} continue
        set version [dict get $saved $key]
        dict with version {list $key $value [times::shown [expr {$expires - $time}]] $tag}
      }]
    }
  }

  proc backup_key {} {
    set key [data::key]
    expect_backup_keys "key = [data::spelling $key]" [list $key]
  }

  proc backup_keys {} {
    expect_backup_keys {*}[expr {[chance 40] ? [some_key_range] : [list 1 [model::keys]]}]
  }

  # The order of keys is not promised, and SQLite's sort keeps each key's versions in their order.
  proc expect_history {condition keys {from -Inf} {to Inf}} {
    if {![model::is_clock_exact] && $model::store(oldest) > -Inf} {
      append condition " AND ifnull([times::column until] > $model::store(oldest), 1)"
    }
    set columns "[data::literal key], quote(value), [times::column since], [times::column until]"
    append columns ", quote(reason), quote(tag)"
    expect "SELECT $columns FROM [call history] WHERE $condition ORDER BY +key" {
      set rows {}
      foreach key $keys {
        foreach version [model::history $key] {
          set until [model::until $version]
          if {$until < $from || $until > $to} continue
          lappend rows $key [dict get $version value] [dict get $version since] \
            [times::shown $until] [model::reason $version] [dict get $version tag]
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
    backup_keys
    tagged
    repeat 5 count
    check
  }
}
