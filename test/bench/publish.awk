# Copies a page, and puts the file `results`/NAME.md between each "<!-- NAME -->" and "<!-- end -->".
$0 == "<!-- end -->" { replacing = 0 }
!replacing { print }
/^<!-- [a-z-]+ -->$/ && $2 != "end" {
  path = results "/" $2 ".md"
  print ""
  while ((status = getline line <path) > 0) print line
  print ""
  if (status < 0) {
    print path " is missing; run `make bench` first" >"/dev/stderr"
    exit 1
  }
  replacing = 1
}
