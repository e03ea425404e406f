# Steps that write through INSERT, UPDATE and DELETE, often many rows at once.

namespace eval steps {
  proc values_sql {rows} {
    return "VALUES ([join [lmap row $rows {join $row {, }}] {), (}])"
  }

  proc op_sql {rows} {
    return "INSERT INTO [store] (op, key, value, now, ttl) [values_sql $rows]"
  }

  # The times of a statement's rows. Sampled evictions can be followed only one write at a time.
  proc batch_times {} {
    set count [expr {[has_sampled_lru] ? 1 : [between 1 [pick {1 3 8 40}]]}]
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
    if {$now >= $model::store(oldest)} {model::touch $key $now}
    return "key = [data::spelling $key]"
  }

  # Returns whether the row is written; a conflict is refused unless the mode resolves it.
  proc insert_row {mode key value now ttl expires} {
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
      model::put $key $value $now $ttl
    } else {
      model::write $key $value $now $expires [expr {$ttl == Inf ? $expires - $now : $ttl}]
    }
    return 1
  }

  proc insert {} {
    variable conflict 0
    set mode [weighted {REPLACE 10 IGNORE 4 ABORT 3 FAIL 2 ROLLBACK 1}]
    set rows [lmap now [batch_times] {
      set expires [expr {[chance 25] ? $now + [times::ticks -2 30] : Inf}]
      set ttl [expr {$expires < Inf && [chance 60] ? Inf : [times::ttl]}]
      list [data::key] [data::value] $now $ttl $expires
    }]
    if {[chance 12]} {lset rows end 3 0}
    set values [values_sql [lmap row $rows {
      lassign $row key value now ttl expires
      list [data::spelling $key] $value [times::now $now] [times::duration $ttl] \
        [times::instant $expires]
    }]]
    set changes 0
    expect_change "INSERT OR $mode INTO [store] (key, value, now, ttl, expires) $values" {
      foreach row $rows {
        set written_so_far [model::save]
        incr changes [insert_row $mode {*}$row]
      }
      set changes
    }
    if {$conflict && $mode eq "FAIL"} {model::load $written_so_far}
    if {$conflict && $mode eq "ROLLBACK"} {
      transactions::abandon
      settle_recency
    }
  }

  # {row call}: one row for the op column, and the same for the model.
  proc event {op now key} {
    lassign {NULL Inf} value ttl
    switch $op {
      set {
        lassign [list [data::value] [times::ttl]] value ttl
        set call [list put $key $value $now $ttl]
      }
      incr {set call [list increment $key [set value 1] $now [set ttl [times::ttl]]]}
      renew - delete {set call [list $op $key $now]}
      backup - sweep {set call [list $op $now]}
      restore {
        set call [list restore $now [set backup_time [times::for_backup]]]
        set value [times::instant $backup_time]
      }
      default {set call {refuse *}}
    }
    set row [list '$op' [data::spelling $key] $value [times::now $now] [times::duration $ttl]]
    list $row model::$call
  }

  # A mixed event log in one statement, which sometimes fails at its end.
  proc log {} {
    set ops {set 8 renew 8 delete 2}
    if {[chance 25] && ![has_exact_lru]} {lappend ops incr 1 backup 1 restore 1 sweep 1}
    set events [lmap now [batch_times] {event [weighted $ops] $now [data::key]}]
    if {[chance 15]} {
      set now [expr {[times::present] + ([model::is_wall] ? 0 : 100)}]
      set op [pick {set backup restore sweep}]
      lappend events [event $op $now [data::key]] [event unheard_of $now 1]
    }
    if {![expect_events $events]} settle_recency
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
    set columns [pick {value value ttl expires {value ttl} {value expires}}]
    set given [list value $value ttl [times::duration $ttl] expires [times::instant $expires]]
    set clause [join [lmap column $columns {string cat "$column = [dict get $given $column]"}] {, }]
    set from [pick {{} {} { FROM (SELECT 1 AS one)}}]
    expect_change "UPDATE [store] SET $clause$from WHERE $condition[and_now $now]" {
      model::require_covered $now
      llength [lmap key $keys {
        if {![model::is_live $key $now]} continue
        model::require_on_time $now
        if {"value" ni $columns} {set value [model::value $key $now]}
        switch [lindex $columns end] {
          value {model::update $key $value $now}
          ttl {model::put $key $value $now $ttl}
          expires {model::write $key $value $now $expires $ttl}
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
      llength [lmap key [model::live_keys $now] {model::delete $key $now}]
    }
  }
}
