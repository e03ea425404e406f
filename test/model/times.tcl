# Chooses times and durations close enough together to collide, and writes them as SQL.

namespace eval times {
  namespace import ::random::*

  proc start {} {
    variable origin [pick {0 -200 1700000000000 9223372036854000000 -9223372036854000000}]
    variable tick 1
    set ::model::wall -Inf
    if {[dict get $::trial::setup clock] eq "wall"} {
      set tick [pick {1 137 250 1000}]
      set ::model::wall [set origin 1700000000000]
    }
  }

  proc ticks {low high} {
    expr {[between $low $high] * $::times::tick}
  }

  proc present {} {
    expr {[model::present] == -Inf ? $::times::origin : [model::present]}
  }

  proc pause {} {
    ticks 0 [weighted {0 30 1 40 3 27 15 2 80 1}]
  }

  # Time passes between steps on the wall clock, and only by writes on a manual one.
  proc pass {} {
    if {[model::is_wall]} {incr ::model::wall [pause]}
  }

  # Backups within one millisecond put the store's clock ahead of the system's. Without them it
  # would step back, which model-clock.test covers.
  proc catch_up {} {
    if {[model::is_wall]} {set ::model::wall [model::stamp $::model::wall]}
  }

  proc for_write {} {
    if {[model::is_wall]} {return [present]}
    if {[chance 2]} {return [expr {[present] - [ticks 1 30]}]}
    expr {[present] + [pause]}
  }

  # For a set, delete or renew, which late=apply takes as far back as the store allows.
  proc for_event {} {
    variable ::model::store
    if {$store(late) eq "error" || [chance 35]} {return [for_write]}
    set time [expr {[present] - [ticks 0 [pick {5 20 100}]]}]
    if {![model::is_wall] && [chance 2]} {return $time}
    set time [expr {max($time, [model::earliest_write])}]
    expr {[model::is_wall] ? min($time, [present]) : $time}
  }

  proc for_read {} {
    set oldest $::model::store(oldest)
    set time [switch [weighted {present 8 future 4 recent 5 old 2 edge 2 backup 2}] {
      backup {lindex [pick [list {*}$::model::store(backups) [present]]] 0}
      present {present}
      future {expr {[present] + [ticks 1 40]}}
      recent {expr {[present] - [ticks 1 15]}}
      old {expr {[present] - [ticks 1 200]}}
      edge {expr {$oldest == -Inf ? $::times::origin : $oldest + [between -1 1]}}
    }]
    expr {[model::is_clock_exact] ? $time : max($time, $oldest)}
  }

  # {SQL from to}: a backup_time and the times that it covers, as a date may a whole second.
  proc for_backup {} {
    set time [lindex [pick $::model::store(backups)] 0]
    set time [expr {$time eq "" || [chance 15] ? [for_read] : $time + [pick {0 0 0 0 -1 1}]}]
    if {![model::is_wall] || [chance 80]} {return [list [named $time] $time $time]}
    set from [expr {$time / 1000 * 1000}]
    list '[date $from]' $from [expr {$from + 999}]
  }

  proc ttl {} {
    if {[chance 15]} {return Inf}
    ticks 1 [pick {4 12 40 300}]
  }

  # ---- As SQL

  proc plain {time} {
    if {$time == Inf} {return NULL}
    if {[model::is_wall]} {format %.3f [expr {$time / 1000.0}]} else {return $time}
  }

  # The `now` of a write.
  proc now {time} {
    if {[model::is_wall] && $time == [present]} {return 'now'}
    named $time
  }

  proc instant {time} {
    if {[chance 70]} {now $time} else {named $time}
  }

  proc named {time} {
    if {![model::is_wall] || $time == Inf} {return [data::spelling [plain $time]]}
    if {[chance 80]} {return [plain $time]}
    format '%s.%03d' [date $time] [expr {$time % 1000}]
  }

  proc date {time} {
    clock format [expr {$time / 1000}] -gmt 1 -format {%Y-%m-%d %H:%M:%S}
  }

  proc duration {length} {
    if {$length == Inf || [chance 70]} {return [data::spelling [plain $length]]}
    if {[model::is_wall]} {return '${length}ms'} else {return '$length'}
  }

  # SQL that reads a time in the model's unit.
  proc column {name} {
    if {[model::is_wall]} {return "CAST(round($name * 1000) AS INTEGER)"} else {return $name}
  }

  # What `column` gives for a time.
  proc shown {time} {
    expr {$time == Inf ? "NULL" : $time}
  }
}
