# usage: host.tcl STATEMENT...  Prints rows as the sqlite3 shell does.

package require sqlite3
package require ttlstore

sqlite3 db :memory:
ttlstore::load db
foreach statement $argv {
  db eval $statement row {
    puts [join [lmap column $row(*) {set row($column)}] |]
  }
}
db close
