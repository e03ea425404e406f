# Steps that write through INSERT, UPDATE and DELETE, often many rows at once.

namespace eval steps {
  proc values_sql {rows} {
    return "VALUES ([join [lmap row $rows {join $row {, }}] {), (}])"
  }

  proc op_sql {rows} {
    return "INSERT INTO [store] (op, key, value, now, ttl, tag) [values_sql $rows]"
  }

  # The times of a statement's rows. How far the wall clock was stored is not known, so there only a
  # write that may be late names a time.
  proc batch_times {may_be_late} {
    set count [between 1 [pick {1 3 8 40}]]
    if {[model::is_wall] && !$may_be_late} {return [lrepeat $count [times::present]]}
    set times [repeat $count times::for_event]
    if {$model::store(late) eq "apply" || [chance 5]} {return $times}
    lsort -integer [lmap time $times {expr {max($time, [times::present])}}]
  }

  proc and_now {now} {
    if {$now == [model::present] && [chance 50]} return
    return " AND now = [times::now $now]"
  }

  # The look-up is a use even if the write then fails.
  proc where_key {key now} {
    if {$now >= min($model::store(oldest), [model::present])} {model::touch $key $now}
    return "key = [data::spelling $key]"
  }

  # Returns whether the row is written; a conflict is refused unless the mode resolves it.
  proc insert_row {mode key value now ttl expires tag} {
    if {$ttl <= 0} {model::refuse *}
    if {$mode ne "REPLACE"} {
      model::require_on_time $now
      if {[model::is_live $key $now]} {
        if {$mode eq "IGNORE"} {return 0}
        set ::steps::conflict 1
        model::refuse *REPLACE*
      }
    }
    if {$expires == Inf} {
      model::put $key $value $now $ttl $tag
    } else {
      model::write $key $value $tag $now $expires [expr {$ttl == Inf ? $expires - $now : $ttl}]
    }
    return 1
  }

  proc insert {} {
    variable conflict 0
    set mode [weighted {REPLACE 10 IGNORE 4 ABORT 3 FAIL 2 ROLLBACK 1}]
    set rows [lmap now [batch_times [string equal $mode REPLACE]] {
      set expires [expr {[chance 25] ? $now + [times::ticks -2 30] : Inf}]
      set ttl [expr {$expires < Inf && [chance 60] ? Inf : [times::ttl]}]
      list [data::key] [data::value] $now $ttl $expires [data::tag]
    }]
    if {[chance 12]} {lset rows end 3 0}
    set values [values_sql [lmap row $rows {
      lassign $row key value now ttl expires tag
      list [data::spelling $key] $value [times::now $now] [times::duration $ttl] \
        [times::instant $expires] [data::spelling $tag]
    }]]
    set changes 0
    expect_change "INSERT OR $mode INTO [store] (key, value, now, ttl, expires, tag) $values" {
      foreach row $rows {
        set written_so_far [model::save]
        incr changes [insert_row $mode {*}$row]
      }
      set changes
    }
    if {$conflict && $mode eq "FAIL"} {model::load $written_so_far}
    if {$conflict && $mode eq "ROLLBACK"} {
      transactions::abandon
      settle_after_rollback
    }
  }

  # {row call}: one row for the op column, and the same for the model.
  proc event {op now key} {
    lassign [list NULL Inf [data::tag]] value ttl tag
    switch $op {
      set - add {
        lassign [list [data::value] [times::ttl]] value ttl
        set call [list [string map {set put} $op] $key $value $now $ttl $tag]
      }
      incr {set call [list increment $key [set value 1] $now [set ttl [times::ttl]] $tag]}
      renew - delete {set call [list $op $key $now]}
      forget {set call [list forget $key]}
      backup - sweep {set call [list $op $now]}
      restore {
        lassign [times::for_backup] value - last
        set call [list restore $now $last]
      }
      default {set call {refuse *}}
    }
    set row [list '$op' [data::spelling $key] $value [times::now $now] [times::duration $ttl]]
    list [list {*}$row $tag] model::$call
  }

  # A mixed event log in one statement, which sometimes fails at its end.
  proc log {} {
    set ops {set 8 renew 8 delete 2}
    set is_mixed [chance 25]
    if {$is_mixed} {lappend ops add 1 incr 1 forget 1 backup 1 sweep 1}
    if {$is_mixed && ![model::is_limited]} {lappend ops restore 1}
    set events [lmap now [batch_times [expr {!$is_mixed}]] {event [weighted $ops] $now [data::key]}]
    if {[chance 15]} {
      set now [expr {[times::present] + ([model::is_wall] ? 0 : 100)}]
      set op [pick {set backup restore sweep}]
      lappend events [event $op $now [data::key]] [event unheard_of $now 1]
    }
    expect_events $events
  }

  proc expect_events {events} {
    expect_change [op_sql [lmap event $events {lindex $event 0}]] {
      llength [lmap event $events {eval [lindex $event 1]}]
    }
  }

  # Enough at once to fill and empty pages, trees and the undo log.
  proc flood {} {
    set now [expr {max([times::for_write], [times::present])}]
    set ops [pick {{set 1} {set 1} {set 3 renew 3 delete 1} {renew 1} {delete 1}}]
    set keys [lrange $data::keys 0 [pick {20 end end}]]
    expect_events [repeat [between 100 [llength $data::keys]] {
      event [weighted $ops] $now [pick $keys]
    }]
  }

  proc expect_update {condition keys now} {
    lassign [list [data::value] [times::ttl]] value ttl
    set expires [expr {$now + $ttl}]
    set columns [pick {
      value value ttl expires tag {value ttl} {value expires} {value tag} {tag ttl}
    }]
    set tag [data::tag]
    set given [list value $value ttl [times::duration $ttl] expires [times::instant $expires] \
      tag [data::spelling $tag]]
    set clause [join [lmap column $columns {string cat "$column = [dict get $given $column]"}] {, }]
    set from [pick {{} {} { FROM (SELECT 1 AS one)}}]
    expect_change "UPDATE [store] SET $clause$from WHERE $condition[and_now $now]" {
      model::require_covered $now
      llength [lmap key $keys {
        if {![model::is_live $key $now]} continue
        model::require_on_time $now
        foreach kept {value tag} {
          if {$kept ni $columns} {set $kept [dict get [model::find $key $now] $kept]}
        }
        switch [lindex $columns end] {
          value - tag {model::update $key $now value $value tag $tag}
          ttl {model::write_for $key $value $tag $now $ttl}
          expires {model::write $key $value $tag $now $expires $ttl}
        }
      }]
    }
  }

  proc update {} {
    lassign [list [data::key] [times::for_write]] key now
    expect_update [where_key $key $now] [list $key] $now
  }

  # Under a size limit the outcome would depend on the order of the rows.
  proc update_all {} {
    if {![model::is_limited]} {expect_update 1 [model::keys] [times::for_write]}
  }

  proc update_tagged {} {
    if {[model::is_limited]} return
    lassign [some_tags] condition tags
    set now [times::for_write]
    expect_update $condition [with_tags [model::keys] $tags $now] $now
  }

  proc rename_key {} {
    if {[model::is_limited]} return
    lassign [list [data::key] [data::key] [times::for_write]] old new now
    set mode [pick {ABORT REPLACE}]
    expect_change "UPDATE OR $mode [store] SET key = $new WHERE key = $old[and_now $now]" {
      model::require_covered $now
      expr {[model::is_live $old $now] && [model::move $old $new $now $mode]}
    }
  }

  # The cursor has to survive each write, and neither lose a key nor meet one again.
  proc write_while_scanning {} {
    if {[model::is_limited]} return
    set now [expr {max([times::for_write], [times::present])}]
    set op [pick {renew delete}]
    set order [pick {{} { ORDER BY key DESC} { ORDER BY expires}}]
    set rows "SELECT key FROM [store] WHERE now = [times::now $now]$order LIMIT -1"
    expect "SELECT count([call $op key [times::now $now]]) FROM ($rows)" {
      llength [lmap key [model::live_keys $now] {model::$op $key $now}]
    }
  }

  proc delete_row {} {
    lassign [list [data::key] [times::for_event]] key now
    expect_change "DELETE FROM [store] WHERE [where_key $key $now][and_now $now]" {
      model::require_covered $now
      expr {[model::is_live $key $now] && [model::delete $key $now]}
    }
  }

  proc delete_all {} {
    set now [times::for_event]
    expect_change "DELETE FROM [store] WHERE 1[and_now $now]" {
      model::require_covered $now
      llength [lmap key [model::live_keys $now] {model::delete $key $now}]
    }
  }

  proc delete_tagged {} {
    lassign [some_tags] condition tags
    set now [times::for_event]
    expect_change "DELETE FROM [store] WHERE $condition[and_now $now]" {
      model::require_covered $now
      llength [lmap key [with_tags [model::keys] $tags $now] {model::delete $key $now}]
    }
  }
}
