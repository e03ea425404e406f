# Random SQL that should mean the same on a store and on an ordinary table with the same rows.
#
# A query names the store @store and its history @history. The ordinary table has a row for every
# time at which a key is live, so @clock stands where a store needs no condition on `now`. @date(n)
# is date text for a store and the number for the table, and @span(n) is likewise a duration.

namespace eval queries {
  namespace import ::random::*

  # Numbers that some text equals under numeric affinity, text that differs only under some
  # collations, and characters that UTF-8 and the two kinds of UTF-16 sort differently.
  variable literals {
    0 1 2 5 10 12 -1 1.5 -0.5 1e300 9e999 -9e999 9007199254740993 9007199254740992.0
    9223372036854775807 -9223372036854775808 9223372036854775808.0
    '' '1' '01' '1.0' '1.5' '1e1' '5' '10' '12' '-1' '+2' char(32,53) '1a'
    'a' 'A' 'ab' 'AB' 'aB' 'abc' 'a_1' 'A_1' 'ab1' 'a%' 'a*' 'b' 'B' 'z' 'Z' '@' '`' char(97,32)
    char(97,0) char(97,0,98) char(233) char(201) char(97,233) char(255) char(97,255) char(256)
    char(97,256) char(511) char(8364) char(57344) char(65532) char(128512) char(97,128512)
    X'' X'00' X'31' X'61' X'6100' X'6162' X'61FF' X'FF'
  }

  variable columns_of_other {
    i INTEGER  r REAL  n NUMERIC  t TEXT  b BLOB  u {}
    folded {TEXT COLLATE NOCASE}  trimmed {COLLATE RTRIM}
  }

  variable clock   ;# manual or wall
  variable present ;# The store's clock.
  variable times   ;# The times that the ordinary table covers.
  variable excuses ;# Patterns for the errors that a store may give instead of an answer.

  proc excuse {pattern} {
    lappend ::queries::excuses $pattern
  }

  proc literal {} {
    pick $::queries::literals
  }

  proc other_column {} {
    pick [dict keys $::queries::columns_of_other]
  }

  proc time {} {
    pick $::queries::times
  }

  proc comparison {} {
    pick {= = = < <= > >= < <= > >= IS != {IS NOT}}
  }

  proc collation {} {
    weighted {{} 20 { COLLATE NOCASE} 2 { COLLATE RTRIM} 1 { COLLATE BINARY} 1}
  }

  proc time_operand {} {
    set time [time]
    set forms [list $time $time $time $time.0 $time.5 '$time' "$time - 0.125" NULL -9e999 1e30]
    if {$::queries::clock eq "wall"} {
      return [pick [list {*}[lrange $forms 0 end-2] {*}[lrepeat 8 @date($time)]]]
    }
    if {[chance 97]} {return [pick $forms]}
    excuse {ttlstore: * must be an integer, not *}
    literal
  }

  proc operand {column} {
    if {$column eq "ttl"} {
      set ttl [between 0 20]
      return [expr {$::queries::clock eq "wall" ? [pick [list $ttl.5 @span($ttl)]] : $ttl}]
    }
    if {$column ni {key value}} {return [time_operand]}
    set literal [literal]
    switch [weighted {plain 20 cast 3 subquery 2 real 1 null 1}] {
      plain {return $literal[collation]}
      cast {return "CAST($literal AS [pick {INTEGER REAL NUMERIC TEXT TEXT}])"}
      subquery {return "(SELECT $literal)"}
      real {return [pick {1.0 5.0 -0.0 10.0}]}
      null {return NULL}
    }
  }

  proc pattern {any one} {
    set prefix [pick {{} a a A ab a_ 1 - 1. z Z @ \u00e9 a\u00ff \u00ff}]
    return '$prefix[pick [list $any $any $any $one ${any}1 {}]]'
  }

  proc term {columns} {
    set column [pick $columns]
    set left s.$column
    set kinds {compare 10 reversed 2 range 4 in 3 null 1 row 1}
    if {$column eq "key"} {
      append left [collation]
      lappend kinds glob 3 like 2 in_other 2
    }
    switch [weighted $kinds] {
      compare {return "$left [comparison] [operand $column]"}
      reversed {return "[operand $column] [comparison] $left"}
      range {return "$left BETWEEN [operand $column] AND [operand $column]"}
      in {return "$left IN ([join [repeat [between 1 5] {operand $column}] {, }])"}
      in_other {return "$left IN (SELECT [other_column] FROM other)"}
      null {return "$left [pick {ISNULL NOTNULL}]"}
      row {return "(s.$column, s.value) [pick {= < <= > >=}] ([operand $column], [literal])"}
      glob {return "$left GLOB [pattern * ?]"}
      like {return "$left LIKE [pattern % _][pick {{} {} { ESCAPE '_'}}]"}
    }
  }

  proc condition {columns {depth 2}} {
    if {$depth == 0 || [chance 40]} {return [term $columns]}
    set parts [repeat [between 2 3] {condition $columns [expr {$depth - 1}]}]
    set joined ([join $parts [pick {{ AND } { AND } { OR }}]])
    switch [weighted {plain 16 not 2 case 1 truth 1}] {
      plain {return $joined}
      not {return "NOT $joined"}
      case {return "CASE WHEN $joined THEN [term $columns] ELSE [term $columns] END"}
      truth {return "($joined IS NOT TRUE)"}
    }
  }

  proc store_condition {} {
    condition {key key key key expires expires since ttl value}
  }

  proc moment {} {
    switch [weighted {clock 4 one 5 several 1}] {
      clock {return @clock}
      one {return "s.now = [pick [list [time] [time].0 '[time]']]"}
      several {return "s.now IN ([time], [time], [time])"}
    }
  }

  # Tells every value from every other, which quote() alone does not do for text with a NUL.
  proc shown {columns} {
    join [lmap column $columns {string cat "quote($column) || hex($column)"}] " || ' ' || "
  }

  # Selects only what it sorts by, so that ties cannot show.
  proc sorted {from columns} {
    set terms [lrange [shuffle $columns] 0 [pick {0 0 0 1}]]
    set order [lmap term $terms {
      set collation [collation]
      set direction [pick {{} {} { DESC} { DESC} { NULLS LAST} { DESC NULLS FIRST}}]
      string cat $term$collation$direction [expr {$collation eq "" ? "" : ", $term"}]
    }]
    set limit [pick [list {} " LIMIT [between 0 6]" " LIMIT [between 1 6] OFFSET [between 0 4]"]]
    return "SELECT [shown $terms] FROM $from ORDER BY [join $order {, }]$limit"
  }

  proc select {from columns} {
    # SQLite skips a sort on a column that must equal something, even on an ordinary table, though
    # under numeric affinity both 1 and '1' may.
    if {[regexp {CAST|other|@store o} $from]} {set columns [string map {s.key +s.key} $columns]}
    set column [pick $columns]
    switch [weighted {rows 5 sorted 5 count 1 extreme 1 distinct 1 groups 1}] {
      rows {return "SELECT [shown $columns] FROM $from"}
      sorted {sorted $from $columns}
      count {return "SELECT count(*) FROM $from"}
      extreme {return "SELECT [shown [pick {min max}]($column)] FROM $from"}
      distinct {return "SELECT [shown x] FROM (SELECT DISTINCT $column AS x FROM $from)"}
      groups {return "SELECT [shown [list $column count(*)]] FROM $from GROUP BY $column"}
    }
  }

  proc link {} {
    set column [expr {$::queries::clock eq "wall" ? "key" : [pick {key key key expires}]}]
    if {$column eq "expires"} {excuse {ttlstore: expires must be an integer, not *}}
    set sides [shuffle [list s.$column o.[other_column][collation]]]
    join $sides " [pick {= = = = IS < >=}] "
  }

  # ---- Kinds of query

  proc filter {} {
    set condition [expr {[chance 15] ? 1 : [store_condition]}]
    select "@store s WHERE [moment] AND $condition" \
      {s.key s.key s.expires s.expires s.since s.value}
  }

  # Conditions on times alone, in each place where SQLite keeps the comparison to itself.
  proc dated {} {
    set when [condition {expires expires since ttl} 3]
    set rows "SELECT key, value, ttl, expires, since FROM @store s WHERE @clock"
    set key [shown s.key]
    pick [list \
      "SELECT $key FROM @store s WHERE @clock AND $when" \
      "SELECT $key || quote($when) FROM @store s WHERE @clock" \
      "SELECT o.rowid || $key FROM other o LEFT JOIN @store s ON s.key = o.u AND @clock WHERE $when" \
      "SELECT $key || count(*) FILTER (WHERE $when) OVER (PARTITION BY s.expires) FROM @store s WHERE @clock" \
      "SELECT $key FROM @store s WHERE @clock GROUP BY s.key HAVING $when" \
      "WITH s AS MATERIALIZED ($rows) SELECT $key FROM s WHERE $when" \
      "SELECT $key FROM ($rows LIMIT 1000) s WHERE $when" \
      "DELETE FROM @store AS s WHERE @clock AND $when; SELECT $key FROM @store s WHERE @clock"]
  }

  proc history {} {
    set condition [condition {key key until until since}]
    select "@history s WHERE $condition" {s.key s.until s.until s.since s.reason}
  }

  proc joined {} {
    set on "[link] AND [moment]"
    # A known limit: given a lower bound that is text and an upper one from a numeric column that
    # holds text, a store misses the numerals past the upper bound.
    if {[chance 30] && ![regexp {<|>} $on]} {append on " AND [store_condition]"}
    switch [weighted {inner 3 store_inside 3 store_outside 1 left 2 history 1 exists 1 self 1}] {
      inner {set from "other o JOIN @store s ON $on"}
      store_inside {set from "other o CROSS JOIN @store s ON $on"}
      store_outside {set from "@store s CROSS JOIN other o ON $on"}
      left {set from "other o LEFT JOIN @store s ON $on"}
      history {set from "other o CROSS JOIN @history s ON s.key = o.[other_column]"}
      exists {return "SELECT o.rowid FROM other o WHERE EXISTS (SELECT 1 FROM @store s WHERE $on)"}
      self {
        return [select "@store o JOIN @store s ON s.key = o.[pick {key value}]\
          AND o.now = [time] AND [moment]" {s.key o.key s.expires}]
      }
    }
    select $from {s.key o.rowid s.value}
  }

  # Each branch or outer row has a time of its own, and each can reach the store.
  proc several_times {} {
    set branches [repeat [between 2 3] {string cat "(s.now = [time] AND [term {key key expires}])"}]
    set from [pick [list \
      "@store s WHERE [join $branches { OR }]" \
      "moments m JOIN @store s ON s.now = m.time AND [store_condition]" \
      "moments m LEFT JOIN @store s ON s.now = m.time AND [store_condition]" \
      "@store s WHERE s.now IN (SELECT time FROM moments) AND [store_condition]"]]
    # Beside a subquery or a collation, newer versions of SQLite keep `now` from an OR's branches.
    if {[regexp {^@store.* OR } $from] && [regexp {COLLATE|SELECT} $from]} {
      excuse {ttlstore: this query uses now*}
    }
    select $from {s.key s.now s.expires}
  }

  # A store may refuse these, but must not answer for another time.
  proc unreachable {} {
    excuse {ttlstore: this query uses now*}
    excuse {ttlstore: now must be *}
    set time [time]
    set condition [store_condition]
    select [pick [list \
      "@store s WHERE s.now BETWEEN $time AND [time] AND $condition" \
      "@store s WHERE s.now + 0 = $time AND $condition" \
      "@store s WHERE s.now IS $time AND $condition" \
      "@store s WHERE s.now = s.since AND s.since >= $time AND $condition" \
      "@store s WHERE (s.now = $time OR s.now = [time] AND [term key]) AND $condition" \
      "@store s CROSS JOIN moments m ON s.now = m.time AND $condition" \
      "other o LEFT JOIN @store s ON [link] WHERE s.now = $time" \
      "other o RIGHT JOIN @store s ON [link] WHERE s.now = $time" \
      "@store s LEFT JOIN other o ON [link] WHERE s.now = $time"]] {s.key s.expires}
  }

  # Writes at the clock, and then reads back what is there.
  proc change {} {
    set moment @clock
    if {$::queries::clock eq "manual" && [chance 50]} {set moment "s.now = $::queries::present"}
    set where "WHERE $moment AND [store_condition]"
    # A virtual table counts a change for each matching row of a FROM.
    set statement [pick [list \
      "DELETE FROM @store AS s $where; SELECT changes()" \
      "UPDATE @store AS s SET value = [pick {'new' NULL s.key}] $where; SELECT changes()" \
      "UPDATE @store AS s SET value = 'new' FROM other o $where AND [link]"]]
    return "$statement; SELECT [shown {key value ttl expires}] FROM @store s WHERE @clock"
  }
}
