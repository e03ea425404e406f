# Loads ttlstore into connections of the sqlite3 package. The library is installed beside this file.

namespace eval ttlstore {
  variable directory [file dirname [file normalize [info script]]]
}

# Returns the path of the library.
proc ttlstore::path {} {
  variable directory
  file join $directory ttlstore[info sharedlibextension]
}

# Loads ttlstore into the connection whose command is db, and leaves its extension loading off.
proc ttlstore::load {db} {
  set command [uplevel 1 [list namespace which $db]]
  if {$command eq ""} {
    error "ttlstore: no connection is named \"$db\"; open it first with: sqlite3 $db FILE"
  }
  set path [path]
  $command enable_load_extension 1
  try {
    $command eval {SELECT load_extension($path)}
  } finally {
    $command enable_load_extension 0
  }
  return
}
