# A client for dqlite's wire protocol. Unlike dqlite's shell, it lets a test choose the node, the
# kind of request and the moment at which to wait for the reply.
#
#   client connect PORT         A new connection to that port on loopback.
#   client open CONN            Opens the database.
#   client execute CONN SQL     Sends SQL as an execution.
#   client query CONN SQL       Sends SQL as a query, and returns its rows, flattened.
#   client leader CONN          The port of the node that this one takes for the leader, or "".
#   client transfer CONN ID     Asks the leader to hand over to the node with that ID.
#   client send CONN KIND SQL   The first half of `execute` or `query`.
#   client receive CONN         The second half.
#   pause MS
#
# A failure has the error code {DQLITE CODE}, where CODE is SQLite's, or `lost` for a connection
# that broke or stayed silent. While one coroutine waits, the others run.

namespace eval client {
  namespace export connect open execute query leader transfer send receive
  namespace ensemble create

  variable SILENCE_MS 20000
  variable REQUESTS {leader 0 open 3 execute 8 query 9 transfer 17}
  variable RESPONSES {0 failure 1 node 4 done 6 done 7 rows 8 done}
  variable MORE_ROWS [string repeat \xee 8]
}

# Waits for MS to pass, or for CHANNEL to be readable. Returns whether it was the channel.
proc wait_for_event {ms {channel ""}} {
  set resume [expr {[info coroutine] eq "" ? "set ::resumed" : [info coroutine]}]
  set timer [after $ms [list {*}$resume 0]]
  if {$channel ne ""} {fileevent $channel readable [list {*}$resume 1]}
  try {
    if {[info coroutine] ne ""} {return [yield]}
    vwait ::resumed
    return $::resumed
  } finally {
    after cancel $timer
    if {$channel ne ""} {fileevent $channel readable {}}
  }
}

proc pause {ms} {
  wait_for_event $ms
}

proc client::or_lost {script} {
  try {uplevel 1 $script} trap POSIX problem {throw {DQLITE lost} $problem}
}

proc client::connect {port} {
  set channel [or_lost {socket 127.0.0.1 $port}]
  fconfigure $channel -translation binary -blocking 0
  # The protocol's version goes out with the first request.
  puts -nonewline $channel [binary format w 1]
  return $channel
}

# Everything on the wire is padded to words of eight bytes.
proc client::text {string} {
  binary format a[expr {([string length $string] + 8) / 8 * 8}] $string
}

proc client::request {channel kind body} {
  variable REQUESTS
  set header [binary format icx3 [expr {[string length $body] / 8}] [dict get $REQUESTS $kind]]
  or_lost {
    puts -nonewline $channel $header$body
    flush $channel
  }
}

proc client::send {channel kind sql} {
  request $channel $kind [binary format w 0][text $sql]
}

proc client::execute {channel sql} {
  send $channel execute $sql
  receive $channel
}

proc client::query {channel sql} {
  send $channel query $sql
  receive $channel
}

proc client::open {channel} {
  request $channel open [text app][binary format w 0][text ""]
  receive $channel
}

proc client::leader {channel} {
  request $channel leader [binary format w 0]
  lindex [split [receive $channel] :] 1
}

proc client::transfer {channel id} {
  request $channel transfer [binary format w $id]
  receive $channel
}

proc client::read_bytes {channel count} {
  variable SILENCE_MS
  set bytes ""
  while {1} {
    append bytes [or_lost {read $channel [expr {$count - [string length $bytes]}]}]
    if {[string length $bytes] == $count} {return $bytes}
    if {[eof $channel]} {throw {DQLITE lost} "the node closed the connection"}
    if {![wait_for_event $SILENCE_MS $channel]} {throw {DQLITE lost} "the node is silent"}
  }
}

# The `take` commands decode the caller's $body at its $at, which they advance.
proc client::take {format {size 8}} {
  upvar 1 body body at at
  binary scan $body @$at$format value
  incr at $size
  return $value
}

proc client::take_text {} {
  upvar 1 body body at at
  set length [expr {[string first \0 $body $at] - $at}]
  take a$length [expr {($length + 8) / 8 * 8}]
}

proc client::take_rows {} {
  upvar 1 body body at at
  set columns [take w]
  for {set i 0} {$i < $columns} {incr i} {take_text}
  set values {}
  while {$at < [string length $body] - 8} {
    foreach type [split [take h$columns [expr {($columns + 15) / 16 * 8}]] ""] {
      lappend values [switch $type {
        1 {take w}
        2 {take q}
        3 {take_text}
        5 {take w; string cat NULL}
        default {error "this client reads no values of type $type"}
      }]
    }
  }
  return $values
}

# When a query fails as it runs, dqlite 1.11 leaves its columns and rows in front of the code and
# the message, so these are found from the end.
proc client::throw_failure {body} {
  set at [expr {[string last \0 [string trimright $body \0]] + 1 - 8}]
  throw [list DQLITE [take w]] [take_text]
}

proc client::receive {channel} {
  variable RESPONSES
  variable MORE_ROWS
  set values {}
  while {1} {
    binary scan [read_bytes $channel 8] iucu words type
    set body [read_bytes $channel [expr {8 * $words}]]
    set at 0
    switch [dict get $RESPONSES $type] {
      failure {throw_failure $body}
      node {take w; return [take_text]}
      done return
      rows {lappend values {*}[take_rows]}
    }
    if {[take a8] ne $MORE_ROWS} {return $values}
  }
}
