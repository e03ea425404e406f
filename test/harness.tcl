# The commands that every *.test file can use. run.tcl starts one process for each file.
#
# Tests. Results are compared as lists, so white space is free; NULL shows as NULL.
#
#   do_test NAME SCRIPT EXPECTED       SCRIPT must return EXPECTED.
#   do_execsql_test NAME SQL EXPECTED  SQL, run on `db`, must return EXPECTED.
#   do_catchsql_test NAME SQL PATTERN  SQL must fail with a message that matches the glob PATTERN.
#   do_error_test NAME SCRIPT PATTERN  The same for a script.
#   do_bound_test NAME CONDITION       The expression must be true; a failure shows its variables.
#
# Scenarios. Each starts in an empty folder (the working directory), with `db` open on test.db. At
# its end the connections are closed, and SQLite's memory must be back where it started. A test
# outside any scenario is a scenario of its own.
#
#   scenario NAME BODY                 Tests that build on one another.
#   store_scenario NAME OPTIONS BODY   BODY three times, on a store `s` made with OPTIONS: in temp,
#                                      in :memory: and in a file ($place says which). ttl_check must
#                                      pass afterwards.
#   use_library normal|tiny            The build that later connections load. With tiny nodes, a few
#                                      keys go through every kind of compaction.
#
# Connections and processes.
#
#   connect NAME ?FILE? ?OPTION...?    Opens (or reopens) a connection with the extension loaded.
#   connect_plain NAME ?FILE? ...      The same without the extension.
#   load_extension NAME ?PATH?         Loads the library, or another, into a connection.
#   library                            The path of the library in use.
#   execsql SQL ?CONNECTION?           The rows, flattened. SQL sees the caller's variables.
#   catchsql SQL ?CONNECTION?          {0 ROWS} or {1 MESSAGE}.
#   stat FIELD ?STORE? ?CONNECTION?    One field of ttl_stats; STORE defaults to s.
#   warm_gets CONNECTION ?STORE?       Reads often enough that the next get may skip the WAL's lock.
#   memory_used, pages_used            The bytes that SQLite holds; the pages in use in `db`.
#   series COUNT                       SQL for a table with one column, i = 1..COUNT.
#   shell FILE SCRIPT                  The output of the sqlite3 shell, with the extension loaded.
#   in_processes COUNT SCRIPT          Runs SCRIPT in COUNT processes at once, each with these
#                                      commands and its own $worker = 0...; returns their results.
#   shim SQL                           Runs SQL that calls the functions of shim.c.
#   load_shim NAME                     Gives those functions to a connection.
#   sqlite_at_least VERSION            Whether the SQLite in use is that new.
#   read_file PATH, write_file PATH BYTES
#   $root                              The top folder of the project.

package require sqlite3

set root [file dirname [file dirname [file normalize [info script]]]]

namespace eval harness {
  variable library normal
  variable scenario {}
  variable connections {}
  variable only [expr {[info exists ::env(ONLY)] ? $::env(ONLY) : ""}]
}

proc do_test {name script expected} {
  harness::test $name $script {harness::same_list} $expected
}

proc do_execsql_test {name sql expected} {
  harness::test $name [list execsql $sql] {harness::same_list} $expected
}

proc do_catchsql_test {name sql pattern} {
  harness::test $name [list execsql $sql] {harness::matching_error} $pattern
}

proc do_error_test {name script pattern} {
  harness::test $name $script {harness::matching_error} $pattern
}

proc do_bound_test {name condition} {
  harness::test $name [list harness::explain $condition] {harness::same_list} true
}

proc scenario {name body} {
  if {[harness::wanted "$name: $body"]} {
    harness::isolated $name [list uplevel #[expr {[info level] - 1}] $body]
  }
}

proc store_scenario {name options body} {
  foreach place {temp memory file} {
    uplevel 1 [list set place $place]
    uplevel 1 [list scenario "$name ($place)" [join [list \
      [list harness::create_store $place $options] \
      $body \
      {do_execsql_test "the store is sound" {SELECT ttl_check('s')} ok}] \n]]
  }
}

proc use_library {variant} {
  set harness::library $variant
}

proc library {} {
  set folder [dict get {normal {} tiny tiny} $harness::library]
  file join $::env(TEST_LIBRARIES) $folder ttlstore[info sharedlibextension]
}

proc connect_plain {name {file test.db} args} {
  sqlite3 ::$name $file {*}$args
  dict set harness::connections $name open
  $name nullvalue NULL
  # No test cuts the power, so none needs to wait for the disk. This fails on a locked file.
  catch {$name eval {PRAGMA synchronous = OFF}}
  return
}

proc connect {name args} {
  connect_plain $name {*}$args
  load_extension $name
}

proc load_extension {name {path {}}} {
  if {$path eq ""} {set path [library]}
  $name enable_load_extension 1
  $name eval {SELECT load_extension($path)}
  return
}

proc execsql {sql {connection db}} {
  uplevel 1 [list $connection eval $sql]
}

proc catchsql {sql {connection db}} {
  list [catch {uplevel 1 [list $connection eval $sql]} result] $result
}

proc stat {field {store s} {connection db}} {
  lindex [$connection eval {SELECT json_extract(ttl_stats($store), '$.' || $field)}] 0
}

proc warm_gets {connection {store s}} {
  $connection eval [harness::warming_sql $store 253402300799]
  return
}

# These reads miss, and count for nothing.
proc harness::warming_sql {store time} {
  return "SELECT [join [lrepeat 10 "ttl_get_at(NULL, $time, '$store')"] {, }]"
}

proc memory_used {} {
  shim {SELECT memory_used()}
}

proc pages_used {} {
  expr {[db eval {PRAGMA page_count}] - [db eval {PRAGMA freelist_count}]}
}

proc series {count} {
  return "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $count)
           SELECT i FROM n)"
}

proc shell {file script} {
  # The shell knows a dot-command only at the very start of a line.
  regsub -all -line {^ +\.} $script . script
  exec sqlite3 -batch -bail -init /dev/null $file << ".load '[library]'\n$script\n" 2>@1
}

proc in_processes {count script} {
  write_file worker.tcl [join [list \
    [list source $::root/test/harness.tcl] \
    [list use_library $harness::library] \
    {set worker [lindex $argv 0]; puts ready; flush stdout; gets stdin} \
    "puts -nonewline \[[list eval $script]\]" \
    harness::close_connections] \n]
  for {set worker 0} {$worker < $count} {incr worker} {
    lappend pipes [open |[list [info nameofexecutable] worker.tcl $worker] r+]
  }
  # All start together, or the first might finish before the last exists.
  foreach pipe $pipes {gets $pipe}
  foreach pipe $pipes {chan close $pipe write}
  set results [lmap pipe $pipes {read $pipe}]
  foreach pipe $pipes {close $pipe}
  return $results
}

proc shim {sql} {
  if {[info commands harness::probe] eq ""} {
    sqlite3 ::harness::probe :memory:
    harness::probe cache size 0
    load_shim harness::probe
  }
  uplevel 1 [list harness::probe eval $sql]
}

proc load_shim {name} {
  load_extension $name $::env(TEST_SHIM)
}

proc sqlite_at_least {version} {
  package vsatisfies [sqlite3 -version] $version-
}

proc read_file {path} {
  set channel [open $path rb]
  try {read $channel} finally {close $channel}
}

proc write_file {path bytes} {
  set channel [open $path wb]
  try {puts -nonewline $channel $bytes} finally {close $channel}
}

proc harness::wanted {text} {
  variable only
  expr {$only eq "" || [string first $only $text] >= 0}
}

# run.tcl counts the lines that begin with PASS and FAIL.
proc harness::report {name problem} {
  puts [expr {$problem eq "" ? "PASS $name" : "FAIL $name\n$problem"}]
}

# Runs SCRIPT where the do_* command was called, and lets JUDGE say what is wrong with the outcome.
proc harness::test {name script judge expected} {
  variable scenario
  set level #[expr {[info level] - 2}]
  if {$scenario eq ""} {
    if {[wanted $name]} {isolated $name [list judge $name $level $script $judge $expected]}
  } else {
    judge "$scenario: $name" $level $script $judge $expected
  }
}

proc harness::judge {name level script judge expected} {
  set failed [expr {[catch {uplevel $level $script} result] == 1}]
  if {![wanted $name]} return
  if {[$judge $failed $result $expected]} {
    report $name ""
  } else {
    set label [expr {$failed ? "error:   " : "got:     "}]
    report $name "  expected: [abridged $expected]\n  $label [abridged $result]"
  }
}

proc harness::abridged {text} {
  expr {[string length $text] > 2000 ? "[string range $text 0 2000]..." : [string trim $text]}
}

proc harness::same_list {failed result expected} {
  if {$failed} {return 0}
  if {$result eq $expected} {return 1}
  expr {[string is list $result] && [string is list $expected] &&
        [list {*}$result] eq [list {*}$expected]}
}

proc harness::matching_error {failed result pattern} {
  expr {$failed && [string match $pattern $result]}
}

proc harness::explain {condition} {
  if {[uplevel 1 [list expr $condition]]} {return true}
  uplevel 1 [list subst -nocommands $condition]
}

proc harness::create_store {place options} {
  if {$place ne "file"} {connect db :memory:}
  set schema [expr {$place eq "temp" ? "temp" : "main"}]
  db eval "CREATE VIRTUAL TABLE $schema.s USING ttlstore($options)"
}

proc harness::close_connections {} {
  variable connections
  foreach name [dict keys $connections] {
    if {[info commands ::$name] ne ""} {$name close}
  }
  set connections {}
}

proc harness::isolated {name script} {
  variable scenario $name
  set folder [file join $::env(TEST_SCRATCH) [pid]]
  file mkdir $folder
  cd $folder
  set before [memory_used]
  try {
    connect db
    eval $script
  } on error {- details} {
    report $name [dict get $details -errorinfo]
  }
  close_connections
  set leaked [expr {[memory_used] - $before}]
  if {$leaked > 0} {report $name "  $leaked bytes were not freed by closing"}
  shim {SELECT set_system_clock(NULL)}
  cd $::root
  file delete -force $folder
  set scenario {}
}

if {[info script] eq $argv0} {
  fconfigure stdout -buffering line
  source -encoding utf-8 [file normalize [lindex $argv 0]]
  harness::close_connections
  puts END
}
