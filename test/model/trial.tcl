# Runs random steps against a real store and the model, and shrinks a run in which they disagree.
#
# Each step draws from a generator seeded with the run's seed and its own number, so a run is a list
# of step numbers, and any part of that list is a run too.

foreach part {
  random data times jitter store connections reads calls statements transactions evictions
} {
  source [file join [file dirname [info script]] $part.tcl]
}

namespace eval trial {
  namespace import ::random::*

  variable SHRINK_FOR_MS 20000
  variable OPTIONS {history late max_keys max_bytes jitter default_ttl}

  # What a run may be like. A test narrows these, and its seed picks one of each.
  variable choices {
    place {temp memory file}
    library {tiny tiny normal}
    journal {wal wal delete}
    connections 1
    clock manual
    history {Inf Inf 0 10 60}
    late error
    max_keys Inf
    max_bytes Inf
    jitter 0
    default_ttl {Inf Inf Inf 7 50}
    tagged {0 30 80}
    keys {3 10 40 200}
    steps {150 300 600}
    favour {{}}
  }

  # The weight of each step, by the least role that a connection needs to take it.
  variable steps {
    writer {
      put 55 add 8 delete 9 renew 24 increment 12 take 6 claim 10 fill 7 release 3
      insert 24 log 12 update 14 update_all 2 rename_key 3 delete_row 5 delete_all 1
      update_tagged 3 delete_tagged 3 forget 4 rewind 2 repair 1
      flood 0 write_while_scanning 2 sweep 6 backup 6 restore 4 drop_backup 3 reset 1 configure 2
      begin 5 savepoint 6 release_savepoint 3 rollback_to 6 commit 8 rollback 4 change_schema 3
    }
    reader {get 36 look_up 14 key_history 8 backup_key 3 snapshot 3}
    scanner {
      count 14 scan 10 key_range 5 next_to_expire 5 history 4 endings 4 backups 3 stats 3 check 3
      tagged 8 backup_keys 3
    }
    any {reconnect 8 resize_cache 4}
  }

  # Chooses the setup and starts on an empty store.
  proc start {seed narrowed} {
    variable choices
    random::start $seed
    variable allowed [dict merge $choices $narrowed]
    variable setup [dict map {name values} $allowed {pick $values}]
    data::choose_keys [dict get $setup keys]
    times::start
    jitter::start
    set options [dict map {option choice} [dict filter $setup key {*}$::trial::OPTIONS] {
      connections::option_value $option $choice
    }]
    model::create $options
    connections::start $options
  }

  # Returns the numbers of the steps taken up to a disagreement and what it was, or nothing.
  proc run {seed narrowed numbers} {
    variable steps
    variable setup
    set taken {}
    try {
      start $seed $narrowed
      dict for {role weights} $steps {
        set favoured [dict filter [dict get $setup favour] key {*}[dict keys $weights]]
        dict for {step weight} [dict merge $weights $favoured] {
          dict set all [list $role $step] $weight
        }
      }
      foreach number $numbers {
        lappend taken $number
        random::start $seed $number
        times::pass
        connections::take_step {*}[weighted $all]
      }
      connections::audit
    } trap DISAGREE problem {
      return [list $taken $problem]
    } on error {- details} {
      return [list $taken [dict get $details -errorinfo]]
    } finally {
      connections::finish
    }
    return
  }

  # Drops ever smaller stretches of steps while the run still fails. The hash secret is random, so
  # a failure need not repeat: the script is kept from the last run that did fail.
  proc shrink {seed narrowed failure} {
    variable SHRINK_FOR_MS
    set give_up [expr {[clock milliseconds] + $SHRINK_FOR_MS}]
    set script [connections::script]
    set width [llength [lindex $failure 0]]
    while {$width > 0} {
      set length [llength [lindex $failure 0]]
      for {set at 0} {$at < [llength [lindex $failure 0]]} {incr at $width} {
        if {[clock milliseconds] > $give_up} break
        set smaller [run $seed $narrowed [lreplace [lindex $failure 0] $at $at+[expr {$width - 1}]]]
        if {$smaller eq ""} continue
        set failure $smaller
        set script [connections::script]
        incr at -$width
      }
      if {$width > 1 || $length == [llength [lindex $failure 0]]} {set width [expr {$width / 2}]}
    }
    list [lindex $failure 1] $script
  }

  # Returns "agrees", or prints a script for the sqlite3 shell and says what went wrong.
  proc compare {count narrowed} {
    set lengths [dict get [dict merge $::trial::choices $narrowed] steps]
    foreach seed [random::seeds $count] {
      random::start $seed steps
      set number 0
      set numbers [repeat [pick $lengths] {incr number}]
      set failure [run $seed $narrowed $numbers]
      if {$failure eq ""} continue
      lassign [shrink $seed $narrowed $failure] problem script
      puts "-- TTLSTORE_SEED=$seed; run this in an empty folder.\n$script"
      return "with TTLSTORE_SEED=$seed, [data::abbreviate $problem]"
    }
    return agrees
  }
}

# do_model_test NAME SEEDS CHOICES: the store must agree with the model in that many runs.
proc do_model_test {name count narrowed} {
  do_test $name [list trial::compare $count $narrowed] agrees
}
