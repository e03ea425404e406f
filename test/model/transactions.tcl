# Steps that begin and end transactions, savepoints, read snapshots and connections. One connection
# writes at a time; the others see the state that was last committed.

namespace eval transactions {
  variable owner     ;# The connection in a write transaction, or "".
  variable levels    ;# {name state} for its BEGIN (named "") and each savepoint.
  variable snapshots ;# The state that each connection in a read transaction sees.

  proc start {} {
    variable snapshots {}
    end
  }

  proc end {} {
    variable owner {}
    variable levels {}
  }

  proc owner {} {
    return $::transactions::owner
  }

  proc has_snapshot {connection} {
    dict exists $::transactions::snapshots $connection
  }

  proc enter {name} {
    variable owner $connections::current
    lappend ::transactions::levels [list $name [model::save]]
  }

  proc undo {level} {
    model::load [lindex $::transactions::levels $level 1]
  }

  proc abandon {} {
    if {[owner] ne ""} {undo 0}
    end
  }

  proc closed {connection} {
    dict unset ::transactions::snapshots $connection
    if {$connection eq [owner]} abandon
  }

  # The index of a random savepoint, or "".
  proc some_savepoint {} {
    random::pick [lsearch -all -not -exact -index 0 $::transactions::levels ""]
  }

  proc as_seen_by {connection script} {
    variable snapshots
    if {![has_snapshot $connection] && [owner] in [list "" $connection]} {return [eval $script]}
    set latest [model::save]
    if {[has_snapshot $connection]} {model::load [dict get $snapshots $connection]} else {undo 0}
    try $script finally {model::load $latest}
  }
}

namespace eval steps {
  proc begin {} {
    if {[transactions::owner] ne ""} return
    sql [pick {BEGIN {BEGIN IMMEDIATE}}]
    transactions::enter ""
  }

  proc savepoint {} {
    set name p[llength $transactions::levels]
    sql "SAVEPOINT $name"
    transactions::enter $name
  }

  proc release_savepoint {} {
    set level [transactions::some_savepoint]
    if {$level eq ""} return
    sql "RELEASE p$level"
    set transactions::levels [lrange $transactions::levels 0 $level-1]
    if {$level == 0} transactions::end
  }

  proc rollback_to {} {
    set level [transactions::some_savepoint]
    if {$level eq ""} return
    sql "ROLLBACK TO p$level"
    transactions::undo $level
    set transactions::levels [lrange $transactions::levels 0 $level]
    settle_after_rollback
  }

  proc commit {} {
    if {[transactions::owner] eq ""} return
    sql COMMIT
    transactions::end
  }

  proc rollback {} {
    if {[transactions::owner] eq ""} return
    sql ROLLBACK
    transactions::abandon
    settle_after_rollback
  }

  # Begins or ends a read transaction. Outside WAL mode one would block the writer.
  proc snapshot {} {
    set connection $connections::current
    if {![connections::is_shared] || [connections::setup journal] ne "wal"} return
    if {$connection eq [transactions::owner]} return
    if {[transactions::has_snapshot $connection]} {
      sql COMMIT
      dict unset transactions::snapshots $connection
    } else {
      connections::warm
      sql "BEGIN; [pick [list "PRAGMA [connections::schema].schema_version" \
        "SELECT [call get_at NULL [connections::end_of_time]]"]]"
      dict set transactions::snapshots $connection [model::save]
    }
  }

  # Each of these makes SQLite disconnect the store, and must leave it as it was.
  proc change_schema {} {
    set changes {{CREATE TABLE passing(a); ALTER TABLE passing RENAME TO gone; DROP TABLE gone}}
    if {[transactions::owner] eq ""} {lappend changes "VACUUM [connections::schema]"}
    if {[connections::setup place] ne "builtin"} {
      lappend changes "ALTER TABLE [store] RENAME TO moved; ALTER TABLE moved RENAME TO s" \
        "SAVEPOINT dropping; DROP TABLE [store]; ROLLBACK TO dropping; RELEASE dropping"
    }
    sql [pick $changes]
  }

  proc resize_cache {} {
    set size [pick {0 0 1 700 5000 40000 33554432}]
    expect "SELECT ttl_cache_size($size), ttl_cache_size()" {list $size $size}
  }

  # Not where the store would go with the connection.
  proc reconnect {} {
    if {[connections::setup place] in {temp memory}} return
    set number $connections::current
    connections::close $number
    connections::open $number \
      [expr {[connections::is_shared] ? [pick {writer reader scanner}] : "scanner"}]
  }
}
