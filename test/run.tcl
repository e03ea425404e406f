# Runs the test files named as arguments, each in a process of its own, so that a crash is one
# failure and the rest still run. test.mk sets the environment:
#
#   TEST_LIBRARIES  the folder that holds ttlstore.so and tiny/ttlstore.so
#   TEST_SHIM       the built shim.c
#   TEST_PRELOAD    a sanitizer runtime for the test processes, if any
#   ONLY            run only the tests that have this text in their name

package require sqlite3

set JOBS 2
set HUNG_AFTER_MS 900000

set harness [file join [file dirname [file normalize [info script]]] harness.tcl]
set waiting $argv
set running 0
set total {passed 0 failed 0}

proc start {file} {
  set pipe [open |[list [info nameofexecutable] $::harness $file 2>@1]]
  fconfigure $pipe -blocking 0
  set watchdog [after $::HUNG_AFTER_MS [list exec kill -KILL [pid $pipe]]]
  fileevent $pipe readable [list collect $pipe $file $watchdog [clock milliseconds]]
  incr ::running
}

proc collect {pipe file watchdog started} {
  append ::output($pipe) [read $pipe]
  if {![eof $pipe]} return
  after cancel $watchdog
  fconfigure $pipe -blocking 1
  set lines [split [string trimright $::output($pipe)] \n]
  unset ::output($pipe)
  if {[catch {close $pipe} problem] || [lindex $lines end] ne "END"} {
    set last [string range [lindex [lsearch -all -inline $lines {PASS *}] end] 5 end]
    lappend lines "FAIL $file did not end cleanly: $problem" "  last passed: $last"
  }
  summarize $file $lines [expr {([clock milliseconds] - $started) / 1000.0}]
  incr ::running -1
}

proc summarize {file lines seconds} {
  set passed [llength [lsearch -all $lines {PASS *}]]
  set failed [llength [lsearch -all $lines {FAIL *}]]
  foreach line [lsearch -all -inline -not -regexp $lines {^(PASS |END$)}] {puts $line}
  if {$passed + $failed > 0} {
    puts [format "%-28s %5d passed %3d failed %6.1f s" [file tail $file] $passed $failed $seconds]
  }
  dict incr ::total passed $passed
  dict incr ::total failed $failed
}

fconfigure stdout -buffering line
puts "SQLite [sqlite3 -version] in Tcl, [lindex [exec sqlite3 -version] 0] in the shell"

set env(TEST_SCRATCH) [exec mktemp -d]
if {[info exists env(TEST_PRELOAD)]} {set env(LD_PRELOAD) $env(TEST_PRELOAD)}
while {[llength $waiting] > 0 || $running > 0} {
  if {[llength $waiting] > 0 && $running < $JOBS} {
    set waiting [lassign $waiting file]
    start $file
  } else {
    vwait running
  }
}
file delete -force $env(TEST_SCRATCH)

dict with total {
  puts "$passed passed, $failed failed"
  exit [expr {$failed > 0 || $passed == 0}]
}
