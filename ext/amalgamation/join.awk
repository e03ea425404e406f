# Joins the C files named as arguments into one, with each header in the place of its first include.
# A header is found as the compiler finds it: beside the file that includes it, in src/, or in ext/.
# The variable xxhash is the path of xxhash.h, which goes in as it is, licence and all.

function is_file(path,    line, found) {
  if (path in included) return 1 # It is still open, and reading it would disturb its copy.
  found = (getline line < path) > 0
  close(path)
  return found
}

function header_path(name, includer,    folder) {
  folder = includer
  sub(/[^\/]*$/, "", folder)
  if (is_file(folder name)) return folder name
  return is_file("src/" name) ? "src/" name : "ext/" name
}

function include(name, includer,    title) {
  title = name == "xxhash.h" ? name : header_path(name, includer)
  if (title in included) return
  included[title] = 1
  copy(name == "xxhash.h" ? xxhash : title, title)
}

# Names that the files share become static, so that none can clash with an application's. This
# relies on clang-format, which starts a line with a word only for a declaration at file scope.
function with_linkage(line) {
  if (line ~ /^(typedef|_Static_assert|extern "C")|(^| )static /) return line
  if (line ~ /sqlite3_ttlstore_init/ || line !~ /^[A-Za-z_].* .*[(=]|^extern /) return line
  if (line ~ /^(enum|struct|union)( [A-Za-z_0-9]+)? \{/) return line
  sub(/^extern /, "", line)
  return "TTLSTORE_PRIVATE " line
}

function copy(path, title,    line, parts, status) {
  print "\n/******** " title " ********/"
  while ((status = (getline line < path)) > 0) {
    if (path == xxhash) {
      print line
    } else if (line ~ /^#include ("|<xxhash\.h>)/) {
      split(line, parts, /["<>]/)
      include(parts[2], path)
    } else {
      print with_linkage(line)
    }
  }
  if (status < 0) {
    print "cannot read " title > "/dev/stderr"
    exit 1
  }
}

BEGIN {
  for (i = 1; i < ARGC; i++) copy(ARGV[i], ARGV[i])
}
