# Three nodes on loopback, built and started by the commands in doc/replication.md.
#
#   cluster_scenario NAME BODY     A scenario with a new cluster, which is stopped at its end. It
#                                  fails if a node dies that the test did not kill.
#   start_node NODE                NODE is 1, 2 or 3. $node_environment(NODE) may set variables.
#   kill_node NODE, signal_node NODE SIGNAL
#   others NODE                    The two other nodes.
#   connect_to_leader ?NODES?      Returns {NODE CONN} once one of NODES leads and has caught up.
#   on_leader VARIABLE BODY        Runs BODY with a new connection to the leader, and again if an
#                                  election gets in its way.
#   create_once SCHEMA             Runs the SQL that sets up the empty database.
#   lead_from NODE                 Makes NODE the leader.
#   retry WHAT BODY                Runs BODY until the cluster is available for all of it.

source $root/test/package/support.tcl
source $root/test/cluster/client.tcl

set page doc/replication.md
set NODES {1 2 3}
set PATIENCE_SECONDS 120

# The failures that say nothing about the statement. A node that stops leading closes its clients'
# databases, which they see as SQLITE_NOTFOUND.
set UNAVAILABLE {busy 5 closed 12 stale 517 not_leader 10250 leadership_lost 10506 lost lost}

proc is_unavailable {details} {
  expr {[lindex [dict get $details -errorcode] 1] in [dict values $::UNAVAILABLE]}
}

proc retry {what body} {
  set deadline [expr {[clock seconds] + $::PATIENCE_SECONDS}]
  while {1} {
    try {
      return [uplevel 1 $body]
    } trap DQLITE {problem details} {
      if {![is_unavailable $details]} {return -options $details $problem}
      if {[clock seconds] > $deadline} {error "gave up waiting for $what: $problem"}
    }
    pause 20
  }
}

proc try_again {reason} {
  throw {DQLITE lost} $reason
}

# The ports are below the range that the system hands out, so that no outgoing connection takes the
# port of a node while it is down.
proc choose_ports {} {
  set port [expr {20000 + [pid] % 3000 * 3}]
  foreach node $::NODES {
    while {[catch {close [socket -server {} -myaddr 127.0.0.1 [incr port]]}]} {
      if {$port > 32000} {error "found no free port on loopback"}
    }
    set ::ports($node) $port
  }
}

proc with_our_ports {commands} {
  string map [concat {*}[lmap node $::NODES {list :900$node :$::ports($node)}]] $commands
}

proc build_node {} {
  write_file node.c [block $::page "Building a node" c]
  set compile [string trim [block $::page "Building a node" sh]]
  sh "export CPATH='$::root/ext' LIBRARY_PATH='$::tools'
      $compile -Wall -Wextra -Wconversion -Wshadow -Werror"
}

# The kernel kills a node if this process ends without stopping it.
proc start_node {node} {
  lassign [blocks $::page "Starting the nodes"] - setup - starts
  set command [string trimright [lindex [lines $starts] $node-1] " &"]
  set environment [lindex [array get ::node_environment $node] 1]
  set script "[lindex [lines $setup] 0]; exec env $environment $command >>node$node.log 2>&1"
  set ::running($node) [open |[list setpriv --pdeathsig KILL sh -c [with_our_ports $script]]]
}

proc signal_node {node signal} {
  sh "kill -$signal [pid $::running($node)]"
}

proc kill_node {node} {
  signal_node $node KILL
  catch {close $::running($node)} - details
  unset ::running($node)
  if {[lindex [dict get $details -errorcode] 2] ne "SIGKILL"} {
    lappend ::deaths "node $node: [dict get $details -errorcode] [read_file node$node.log]"
  }
}

proc others {node} {
  lsearch -all -inline -not $::NODES $node
}

proc connect_if_leader {node} {
  set connection [client connect $::ports($node)]
  try {
    if {[client leader $connection] ne $::ports($node)} {try_again "node $node does not lead"}
    client open $connection
    # dqlite prepares a statement before a new leader catches up, so the first must name no table.
    client query $connection {SELECT 1}
  } on error {problem details} {
    catch {close $connection}
    return -options $details $problem
  }
  return $connection
}

proc connect_to_leader {{nodes {1 2 3}}} {
  set turn 0
  retry "a leader" {
    set node [lindex $nodes [expr {[incr turn] % [llength $nodes]}]]
    if {![info exists ::running($node)]} {try_again "node $node is down"}
    list $node [connect_if_leader $node]
  }
}

proc on_leader {variable body} {
  upvar 1 $variable connection
  retry "the leader's answer" {
    lassign [connect_to_leader] - connection
    try {uplevel 1 $body} finally {catch {close $connection}}
  }
}

proc lead_from {node} {
  retry "node $node to lead" {
    lassign [connect_to_leader] leader connection
    try {
      if {$leader != $node} {
        # In libraft 0.15, a node with entries left over from an old term catches up only when
        # there is a new commit.
        client execute $connection {PRAGMA user_version = 0}
        # A transfer to a node that is still catching up fails, and is asked for again.
        catch {client transfer $connection [expr {$node + 1}]}
        try_again "node $leader leads"
      }
    } finally {
      catch {close $connection}
    }
  }
}

proc cluster_scenario {name body} {
  uplevel 1 [list scenario $name [list with_cluster $body]]
}

proc with_cluster {body} {
  set ::deaths {}
  choose_ports
  build_node
  sh [with_our_ports [lindex [blocks $::page "Starting the nodes"] 1]]
  try {
    foreach node $::NODES {start_node $node}
    uplevel 1 $body
  } finally {
    foreach node [array names ::running] {kill_node $node}
    do_test "no node died by itself" {set ::deaths} {}
  }
}

# A commit that is cut short may have taken effect, so this looks before it tries again.
proc create_once {schema} {
  on_leader connection {
    client execute $connection {BEGIN IMMEDIATE}
    if {![client query $connection {SELECT count(*) FROM sqlite_schema}]} {
      client execute $connection $schema
    }
    client execute $connection COMMIT
  }
}
