# Keys and values of every type, as the SQL literals that quote() gives for them.

namespace eval data {
  namespace import ::random::*

  variable awkward_keys [list \
    0 1 -1 255 1.5 -0.25 9007199254740993 9223372036854775807 -9223372036854775808 \
    '' '1' 'a' 'A' 'ab' 'a''b' '\u00e9' '[string repeat k 300]' \
    {CAST(X'6100' AS TEXT)} {CAST(X'610062' AS TEXT)} X'' X'00' X'31' X'61' X'FF']

  variable tags [list 1 '1' 1.5 '' 't' 't1' 'T' X'74' '[string repeat t 280]']

  # Longest first, on both sides of the size at which a value gets a row of its own.
  variable large_sizes {9000 1001 1000 997}

  # Chooses the keys of a run. An ordinary table says how they sort.
  proc choose_keys {count} {
    variable awkward_keys
    variable keys [lrange [shuffle $awkward_keys] 0 [expr {$count / 2}]]
    variable rank {}
    for {set i 1000} {[llength $keys] < $count} {incr i} {
      lappend keys [pick [list $i 'k$i' X'$i']]
    }
    set rows ([join $keys ),(])
    foreach key [db eval "SELECT [literal column1] FROM (VALUES $rows) ORDER BY column1"] {
      dict set rank $key [dict size $rank]
    }
  }

  # SQL for a column's literal. quote() alone would cut text at a NUL.
  proc literal {column} {
    set bytes "CAST($column AS BLOB)"
    return "iif(typeof($column) = 'text' AND instr($bytes, X'00'),\
      'CAST(' || quote($bytes) || ' AS TEXT)', quote($column))"
  }

  proc sorted {keys} {
    set ranked [lmap key $keys {list $key [dict get $::data::rank $key]}]
    lmap pair [lsort -integer -index 1 $ranked] {lindex $pair 0}
  }

  # A few keys are hot, so that even a large store has long histories.
  proc key {} {
    variable keys
    pick [expr {[chance 40] ? [lrange $keys 0 2] : $keys}]
  }

  # Sometimes another way to write the same integer.
  proc spelling {literal} {
    if {[regexp {^-?\d{1,15}$} $literal] && [chance 15]} {return $literal.0}
    return $literal
  }

  proc tag {} {
    if {[chance [connections::setup tagged]]} {pick $::data::tags} else {return NULL}
  }

  proc value {} {
    variable large_sizes
    set n [between 0 9999]
    switch [weighted {integer 8 text 5 medium 2 large 2 odd 2 real 1 blob 1}] {
      integer {return $n}
      real {return $n.5}
      text {return 'v$n'}
      blob {format X'00%04X' $n}
      medium {return '[string repeat m [between 20 200]]$n'}
      odd {pick [list NULL NULL '' X'' 2.0 '7' '\u20ac' 9223372036854775807 -9223372036854775808]}
      large {
        set size [pick $large_sizes]
        pick [list '[string repeat x $size]$n' X'[string repeat 00 $size]']
      }
    }
  }

  # The same SQL with its large literals written briefly.
  proc abbreviate {sql} {
    foreach size $::data::large_sizes {
      lappend map '[string repeat x $size] "printf('%.${size}c', 'x') || '"
      lappend map X'[string repeat 00 $size]' zeroblob($size)
    }
    string map $map $sql
  }

  # The bytes that count towards max_bytes.
  proc size {literal} {
    switch -glob -- $literal {
      NULL {return 0}
      X'* - CAST* {expr {[string length [lindex [split $literal '] 1]] / 2}}
      '* {
        set text [string map {'' '} [string range $literal 1 end-1]]
        string length [encoding convertto utf-8 $text]
      }
      default {return 8}
    }
  }
}
