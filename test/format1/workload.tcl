# Has release 0.1.0 fill a store `s` at random, and then write down what it answers.

source $root/test/model/random.tcl
source $root/test/format1/transcript.tcl

# Opens a connection that has release 0.1.0 loaded, with normal or tiny nodes.
proc connect_release {name file {nodes normal}} {
  connect_plain $name $file
  set folder [dict get {normal {} tiny tiny} $nodes]
  load_extension $name [file join $::env(TEST_RELEASE) $folder ttlstore[info sharedlibextension]]
}

namespace eval workload {
  namespace import ::random::*

  variable usual_weights {
    set 40 delete 8 renew 14 incr 3 hot 6 bulk 2 claim 3 backup 2 restore 2 drop_backup 1 sweep 2
    step_back 1 reconnect 2
  }

  # `now` is the store's clock, which on the wall clock is also the system's.
  variable now
  variable settings
  variable is_wall
  variable tokens

  # Writes the file and its transcript. The settings are the store's `options`, its `nodes`, how many
  # `steps` to take on how many `keys`, the `padding` of values, and `last`, some steps to end with.
  proc write {file args} {
    variable settings [dict merge {options {} nodes tiny steps 300 keys 60 padding 8 last {}} $args]
    variable is_wall [string match *wall* [dict get $settings options]]
    variable now [expr {$is_wall ? 1700000000 : -20}]
    variable tokens {}
    variable usual_weights
    dict set settings file $file
    connect_release old $file [dict get $settings nodes]
    old eval "PRAGMA page_size = 512;
              CREATE VIRTUAL TABLE s USING ttlstore([dict get $settings options])"
    repeat [dict get $settings steps] {take_step [weighted $usual_weights]}
    foreach step [dict get $settings last] {take_step $step}
    tick 1
    old eval "SELECT ttl_set('spare', 0, [present], NULL, 's')"
    write_transcript
    old eval VACUUM
    old close
  }

  proc tick {amount} {
    variable now
    incr now $amount
    if {$::workload::is_wall} {shim {SELECT set_system_clock($now)}}
  }

  proc take_step {step} {
    tick [between 0 2]
    # Some calls are rightly refused, such as an incr of text or a write from before a backup.
    if {[catch {old eval [step_$step]} message] && ![string match ttlstore:* $message]} {
      error $message
    }
  }

  proc write_transcript {} {
    variable now
    variable settings
    set system_clock [expr {$::workload::is_wall ? $now : "NULL"}]
    set present [present]
    old eval {BEGIN}
    set questions [transcript::answers old [questions]]
    # Restores and late writes show what no read can. The store itself must not keep them.
    set sequel [transcript::answers old [concat [sequel] [questions]]]
    old eval {ROLLBACK}
    transcript::save old $system_clock $present $questions $sequel
  }

  proc questions {} {
    variable now
    set rows {quote(key), quote(value)}
    set list [list \
      "SELECT $rows, ttl, expires, since FROM s WHERE key <> 'spare' ORDER BY key" \
      "SELECT $rows, since, until, reason FROM ttl_history('s') WHERE key <> 'spare'" \
      {SELECT quote(key), expires FROM s WHERE expires IS NOT NULL ORDER BY expires, key} \
      {SELECT count(*) FROM s WHERE key = CAST(7 AS NUMERIC)} \
      {SELECT time, keys FROM ttl_backups('s')} \
      {SELECT json_extract(ttl_stats('s'), '$.now', '$.live', '$.backups', '$.options.clock',
         '$.options.history', '$.options.late', '$.options.max_keys', '$.options.max_bytes',
         '$.options.jitter')}]
    foreach age {-30 0 3 25 120} {
      # On the wall clock a read at a backup's very time shows the backup, unlike in release 0.1.0.
      set time [expr {$now - $age + ($::workload::is_wall ? 0.5 : 0)}]
      lappend list "SELECT ttl_count($time, 's'), quote(ttl_get_at('hot', $time, 's'))" \
        "SELECT $rows, expires FROM s($time) WHERE key <> 'spare' ORDER BY key"
    }
    return $list
  }

  proc sequel {} {
    set list {}
    set present [present]
    # The two releases evict different keys when a connection has not had the store to itself.
    set action [expr {[has_option max_] ? "ttl_release(%s, %s, $present, 's')"
                                        : "ttl_fill(%s, %s, 'filled', $present, 9, 's')"}]
    dict for {key token} $::workload::tokens {lappend list "SELECT [format $action $key $token]"}
    if {![has_option max_]} {
      lappend list {*}[repeat 20 {step_[pick {set renew renew delete}]}] {*}[lrange [questions] 0 1]
    }
    foreach time [backup_times] {
      lappend list "SELECT ttl_restore($present, $time, 's')" [lindex [questions] 0]
    }
    return $list
  }

  # ---- Arguments ----

  proc has_option {text} {
    string match *$text* [dict get $::workload::settings options]
  }

  proc present {} {
    expr {$::workload::is_wall ? "'now'" : $::workload::now}
  }

  proc maybe_late {} {
    expr {[has_option late=apply] && [chance 60] ? $::workload::now - [between 1 15] : [present]}
  }

  proc key {} {
    set n [between 0 [dict get $::workload::settings keys]]
    # Most calls go to a few keys, or renews and late writes would seldom meet a version.
    if {[chance 60]} {set n [expr {$n % 8}]}
    lindex [list $n 'k$n' $n.5 x'[format %04x $n]' $n '' x'' '$n'] [expr {$n % 8}]
  }

  proc value {} {
    set n [between 0 999]
    if {[chance 5]} {return "printf('%.2001c', 'v') || $n"}
    pick [list $n $n.25 NULL x'00ff' '' "printf('%.*c', [dict get $::workload::settings padding], 'p')"]
  }

  proc ttl {} {
    pick [list NULL [between 1 8] [between 1 20] [between 20 400]]
  }

  # A backup on the wall clock also answers to the time that it was given before a step.
  proc backup_times {} {
    variable settings
    set times [old eval {SELECT time FROM ttl_backups('s')}]
    if {[dict exists $settings names]} {lappend times {*}[dict get $settings names]}
    return $times
  }

  # ---- Steps, each of which gives SQL ----

  proc step_set {} {return "SELECT ttl_set([key], [value], [maybe_late], [ttl], 's')"}
  proc step_delete {} {return "SELECT ttl_delete([key], [maybe_late], 's')"}
  proc step_renew {} {return "SELECT ttl_renew([key], [maybe_late], 's')"}
  proc step_incr {} {return "SELECT ttl_incr([key], 2, [present], [ttl], 's')"}
  proc step_sweep {} {return "SELECT ttl_sweep([present], [pick {3 50 50 NULL}], 's')"}

  proc step_hot {} {
    return "SELECT ttl_set('hot', i, [present], 30, 's') FROM [series 8]"
  }

  proc step_bulk {} {
    variable settings
    return "REPLACE INTO s(key, value, now, ttl)
            SELECT 'b' || i, printf('%.*c', [dict get $settings padding], 'b'), [present],
                   nullif(i * 7 % 90, 0)
            FROM [series [dict get $settings keys]]"
  }

  proc step_claim {} {
    set key [key]
    set token [old onecolumn "SELECT ttl_claim($key, [present], [between 5 90], 500, 's')"]
    if {$token ne "NULL"} {dict set ::workload::tokens $key $token}
    return
  }

  proc step_backup {} {
    set name [old onecolumn "SELECT ttl_backup([present], 's')"]
    if {$::workload::is_wall} {dict lappend ::workload::settings names $name}
    return
  }

  proc step_drop_backup {} {
    return "SELECT ttl_drop_backup([pick [concat 0 [backup_times]]], 's')"
  }

  # A connection that holds all of the history would write every key instead of leaving a carry.
  proc step_restore {} {
    step_reconnect
    set time [expr {[chance 70] ? $::workload::now : [pick [concat 0 [backup_times]]]}]
    return "SELECT ttl_restore([present], $time, 's')"
  }

  proc step_step_back {} {
    if {$::workload::is_wall} {tick [between -50 -5]}
    return "SELECT ttl_set('stepped', 1, [present], 60, 's')"
  }

  proc step_reconnect {} {
    variable settings
    connect_release old [dict get $settings file] [dict get $settings nodes]
  }
}
