# The connections of a run, the SQL they are given, and its record as a script for the shell.
#
# A connection keeps one role until it is reopened. Writers never read and readers ask only for
# single keys, so both work from partly loaded caches; scanners do everything. Now and then, and
# when no connection can take a step, a visitor opens for that step alone.

namespace eval connections {
  namespace import ::random::*
  namespace export sql expect expect_change store call

  variable VISITOR 4
  variable role     ;# By number, for each open connection.
  variable current  ;# The connection that takes this step.

  proc setup {name} {
    dict get $::trial::setup $name
  }

  proc is_shared {} {
    expr {[setup connections] > 1}
  }

  proc store {} {
    dict get {temp s memory s file s attached other.s builtin ttlstore} [setup place]
  }

  proc schema {} {
    expr {[setup place] eq "attached" ? "other" : "main"}
  }

  # A call of a ttl_ function on the store, with every argument given.
  proc call {function args} {
    return ttl_${function}([join [list {*}$args '[store]'] {, }])
  }

  proc option_text {option value} {
    switch -glob $option=$value {
      history=Inf {return 'all'}
      history=0 - max_*=Inf - default_ttl=Inf {return 'none'}
      history=* - default_ttl=* {times::plain $value}
      jitter=* {return '$value%'}
      default {return '$value'}
    }
  }

  # The model's value for one of a test's choices, which gives durations in ticks.
  proc option_value {option choice} {
    expr {$option in {history default_ttl} ? $choice * $times::tick : $choice}
  }

  proc start {options} {
    variable lines {}
    variable recorded {}
    variable files {}
    use_library [setup library]
    transactions::start
    open 0 scanner
    set options [dict map {option value} [list clock [setup clock] {*}$options] {
      option_text $option $value
    }]
    if {[setup place] eq "builtin"} {
      dict for {option value} $options {sql "SELECT [call config '$option' $value]"}
    } else {
      set name [expr {[setup place] eq "temp" ? "temp.s" : [store]}]
      set arguments [lmap {option value} $options {string cat $option = $value}]
      sql "CREATE VIRTUAL TABLE $name USING ttlstore([join $arguments {, }])"
    }
    for {set number 1} {$number < [setup connections]} {incr number} {
      open $number [pick {writer reader scanner}]
    }
  }

  proc finish {} {
    foreach number [array names ::connections::role] {close $number}
    file delete {*}[glob -nocomplain model.db*]
  }

  proc open {number new_role} {
    variable role
    variable current $number
    variable wall_of
    set file [expr {[setup place] in {file builtin} ? "model.db" : ":memory:"}]
    connect c$number $file
    # The shell's functions of these names carry a claim's token from one connection to another.
    c$number function writefile {apply {{name token} {
      string length [dict get [dict set ::connections::files $name $token] $name]
    }}}
    c$number function readfile {apply {name {dict get $::connections::files $name}}}
    set role($number) $new_role
    set wall_of($number) -Inf
    note ".open $file\n.load [library]"
    if {[setup place] eq "attached"} {
      sql {ATTACH 'model.db' AS other; PRAGMA other.synchronous = OFF}
    }
    # A large transaction would otherwise lock readers out before it commits.
    sql "PRAGMA journal_mode = [setup journal]; PRAGMA cache_spill = OFF"
  }

  proc close {number} {
    c$number close
    unset ::connections::role($number)
    dict unset ::model::reads $number
    transactions::closed $number
  }

  # ---- Steps

  proc choose {needed} {
    variable role
    variable VISITOR
    if {$needed eq "writer" && [transactions::owner] ne ""} {return [transactions::owner]}
    set able [lmap number [lsort [array names role]] {
      if {$needed ne "any" && $role($number) ni [list $needed scanner]} continue
      if {$needed eq "writer" && [transactions::has_snapshot $number]} continue
      set number
    }]
    if {$able ne "" && !([is_shared] && [chance 10])} {return [pick $able]}
    if {![info exists role($VISITOR)]} {open $VISITOR $needed}
    return $VISITOR
  }

  proc take_step {needed step} {
    variable current [choose $needed]
    if {$needed in {writer any}} {
      steps::$step
    } else {
      transactions::as_seen_by $current steps::$step
    }
    dismiss_visitor
  }

  proc end_of_time {} {
    expr {[setup clock] eq "wall" ? 253402300799 : 9223372036854775807}
  }

  # After this, the current connection's gets take no lock until something has changed.
  proc warm {} {
    if {[is_shared]} {sql [harness::warming_sql [store] [end_of_time]]}
  }

  proc dismiss_visitor {} {
    variable VISITOR
    if {[info exists ::connections::role($VISITOR)] && [transactions::owner] ne $VISITOR} {
      close $VISITOR
    }
  }

  # At the end every connection, and a new one, must give the whole store.
  proc audit {} {
    variable role
    variable current [transactions::owner]
    if {$current ne ""} {steps::commit}
    if {[is_shared] && ![info exists role($::connections::VISITOR)]} {
      open $::connections::VISITOR scanner
    }
    foreach current [lsort [array names role]] {
      transactions::as_seen_by $current steps::everything
    }
  }

  # ---- SQL

  proc note {line} {
    variable lines
    variable current
    variable recorded
    if {$recorded ne $current} {lappend lines ".connection [set recorded $current]"}
    lappend lines $line
  }

  proc script {} {
    data::abbreviate [join $::connections::lines \n]
  }

  proc sql {text} {
    variable current
    variable wall_of
    if {$wall_of($current) != $model::wall} {
      set wall_of($current) $model::wall
      sql "SELECT ttl_test_clock([times::plain $model::wall])"
    }
    note "$text;"
    c$current eval $text
  }

  # The SQL must give the list of values that the script gives, or fail if the model refuses.
  proc expect {text script} {
    set failed [catch {sql $text} got]
    try {
      set expected [uplevel 1 [list model::attempt $script]]
      if {!$failed && [list {*}$got] eq [list {*}$expected]} {return 1}
    } trap REFUSED pattern {
      set expected "ttlstore: $pattern"
      if {$failed && [string match $expected $got]} {
        note "-- fails, as it should"
        return 0
      }
    }
    note "-- expected: $expected\n--      got: $got"
    throw DISAGREE "$text\n    should give: $expected\n    but gives:   $got"
  }

  # The same for a statement, where the script gives the number of rows changed.
  proc expect_change {text script} {
    uplevel 1 [list connections::expect "$text; SELECT changes()" $script]
  }
}
