# What release 0.1.0 answered about a store `s`, kept in the store's own database.
#
# The table `transcript` has SQL and its answer. The part `questions` only reads. The part `sequel`
# goes on from there with writes and more reads. The table `moment` has the system's clock, and the
# `now` of a write that does not move the store's. No answer depends on the value of the key 'spare'.

namespace eval transcript {
  # A list of each statement and its answer. A long one is abridged, and errors are all alike.
  proc answers {connection statements} {
    concat {*}[lmap sql $statements {
      if {[catch {$connection eval $sql} answer]} {
        set answer [expr {[$connection errorcode] == 1 ? "refused" : $answer}]
      }
      if {[string length $answer] > 80} {
        set answer "[string range $answer 0 59]... [zlib crc32 [encoding convertto utf-8 $answer]]"
      }
      list $sql $answer
    }]
  }

  proc save {connection system_clock now questions sequel} {
    $connection eval "BEGIN; CREATE TABLE transcript(part, sql, answer TEXT);
                      CREATE TABLE moment AS SELECT $system_clock AS system_clock, $now AS now"
    foreach part {questions sequel} {
      foreach {sql answer} [set $part] {
        $connection eval {INSERT INTO transcript VALUES ($part, $sql, $answer)}
      }
    }
    $connection eval COMMIT
  }

  # Sets the system's clock as it was, and returns the `now`.
  proc resume {connection} {
    shim "SELECT set_system_clock([$connection onecolumn {SELECT system_clock FROM moment}])"
    $connection onecolumn {SELECT now FROM moment}
  }

  # The first statement of a part that is answered otherwise now, or nothing.
  proc difference {connection part} {
    set expected [$connection eval {SELECT sql, answer FROM transcript WHERE part = $part}]
    if {$expected eq ""} {error "the transcript has no $part"}
    foreach {sql then} $expected {
      lassign [answers $connection [list $sql]] - now
      if {$now ne $then} {return "$sql gave {$now} instead of {$then}"}
    }
  }
}

# The number that starts row 0.
proc stored_format {{store s} {connection db}} {
  scan [$connection onecolumn \
    "SELECT hex(substr(ttlstore_body, 1, 1)) FROM ${store}_data WHERE ttlstore_id = 0"] %x
}
