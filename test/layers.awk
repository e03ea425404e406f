# Checks the includes of the C files named as arguments, for `make lint`:
#
#   - A folder includes only itself and the folders listed for it below.
#   - The only header of src/ that ext/ includes is ttl.h.
#   - A folder's private.h, and any header that includes it, is used only in that folder.
#   - No modules include each other, directly or through others. x.c and x.h are one module.

BEGIN {
  may_use["src/base"] = ""
  may_use["src/memory"] = "src/base"
  may_use["src/lsm"] = "src/memory src/base"
  may_use["src/store"] = "src/lsm src/memory src/base"
  may_use["src/upgrade"] = "src/store src/base"
  may_use["ext/host"] = ""
  may_use["ext/sql"] = "ext/host"
  may_use["ext"] = "ext/sql ext/host"
  for (i = 1; i < ARGC; i++) is_source[ARGV[i]] = 1
}

function folder_of(path) {
  sub(/\/[^\/]*$/, "", path)
  return path
}

function module_of(path) {
  sub(/\.[ch]$/, "", path)
  return path
}

function complain(message) {
  print message
  failed = 1
}

function is_allowed(file, header,    from, to) {
  from = folder_of(file)
  to = folder_of(header)
  # The two public headers are the engine's interface and the library's.
  if (from ~ /^ext/ && (header ~ /^src\/(.*\/)?ttl\.h$/ || header == "ext/ttlstore.h")) return 1
  return from == to || index(" " may_use[from] " ", " " to " ")
}

function visit(module, trail,    count, used, i) {
  if (progress[module] == "open")
    complain("these include each other:" substr(trail, index(trail, " " module " ")) module)
  if (progress[module]) return
  progress[module] = "open"
  count = split(uses[module], used, " ")
  for (i = 1; i <= count; i++) visit(used[i], trail module " ")
  progress[module] = "done"
}

FNR == 1 && !(folder_of(FILENAME) in may_use) { complain(FILENAME ": its folder is not a layer") }

/^#include "/ {
  split($0, words, "\"")
  header = ("src/" words[2]) in is_source ? "src/" words[2] : "ext/" words[2]
  place = FILENAME ":" FNR ": "
  if (!(header in is_source)) complain(place "name " words[2] " with its folder")
  else if (!is_allowed(FILENAME, header)) complain(place "this layer may not include " header)
  if (header ~ /\/private\.h$/) is_private[header] = is_private[FILENAME] = 1
  if (folder_of(header) != folder_of(FILENAME)) outside_use[header] = place
  module = module_of(FILENAME)
  if (module_of(header) != module) uses[module] = uses[module] " " module_of(header)
}

END {
  for (header in outside_use) {
    if (header in is_private) complain(outside_use[header] header " is private to its folder")
  }
  for (file in is_source) visit(module_of(file), " ")
  exit failed
}
