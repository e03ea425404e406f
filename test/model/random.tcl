# Seeded choices, and the two variables that turn the quick random tests into long ones:
#
#   TTLSTORE_SEED    the first seed (1)
#   TTLSTORE_ROUNDS  how many times more seeds to run than usual (1)

namespace eval random {
  namespace export between chance pick weighted shuffle repeat

  proc setting {name} {
    expr {[info exists ::env($name)] ? $::env($name) : 1}
  }

  # The seeds of a test that usually runs `count` of them.
  proc seeds {count} {
    set seed [expr {[setting TTLSTORE_SEED] - 1}]
    repeat [expr {$count * [setting TTLSTORE_ROUNDS]}] {incr seed}
  }

  # Hashed, because srand gives neighbouring seeds related sequences.
  proc start {args} {
    expr {srand([zlib crc32 $args])}
  }

  proc between {low high} {
    expr {$low + entier(rand() * ($high - $low + 1))}
  }

  proc chance {percent} {
    expr {rand() * 100 < $percent}
  }

  proc pick {items} {
    lindex $items [between 0 [expr {[llength $items] - 1}]]
  }

  # A key of the dictionary, with a likelihood in proportion to its value.
  proc weighted {weights} {
    set left [between 1 [tcl::mathop::+ {*}[dict values $weights]]]
    dict for {item weight} $weights {
      if {[incr left -$weight] <= 0} {return $item}
    }
  }

  proc shuffle {items} {
    lmap pair [lsort -real -index 0 [lmap item $items {list [expr {rand()}] $item}]] {
      lindex $pair 1
    }
  }

  # The results of running a script `count` times.
  proc repeat {count script} {
    lmap _ [lrepeat $count {}] {uplevel 1 $script}
  }
}
