# What the package tests share.
#
#   run COMMAND...                 Its output, standard error included; fails if the command does.
#   sh SCRIPT                      The same for a shell script.
#   copy_checkout FOLDER           Makes FOLDER a checkout with nothing built in it.
#   blocks PAGE HEADING            The fenced blocks under a heading: language, text, language, ...
#   block PAGE HEADING LANGUAGE    The last of them in that language.
#   follow PAGE HEADING            Saves each program there as app.*, or under the name in its first
#                                  line, and runs the shell blocks. Returns the last line printed.
#   do_page_test PAGE HEADING      The program there must print what its comments show.
#   packages                       The folder of `make dist`'s files, built once for all tests.
#   activate_new_python PYTHON     Makes python3 that of a new virtual environment.
#   readme_block LANGUAGE          The README's first block in that language.
#   do_example_test NAME COMMAND   COMMAND, given the statements of the README's example as
#                                  arguments, must print the results that the README shows.
#   exported FILE ?OPTION?         The names that a library defines for others.
#   lines TEXT                     Its lines, but for the empty ones.
#   $version, $hosts, $tools

regexp {define TTLSTORE_VERSION "([^"]*)"} [read_file $root/ext/ttlstore.h] -> version
set hosts $root/test/package/hosts
set tools $env(TEST_TOOLS)
set search_path $env(PATH)

# The builds here are a user's own, not part of the make that started the tests.
foreach name {MAKEFLAGS MAKELEVEL MFLAGS BUILD PREFIX DESTDIR} {unset -nocomplain env($name)}

proc run {args} {
  exec {*}$args << "" 2>@1
}

proc sh {script} {
  run sh -ec $script
}

proc copy_checkout {folder} {
  file mkdir $folder
  foreach name {Makefile README.md .ci src ext} {file copy $::root/$name $folder}
}

proc page_text {page} {
  encoding convertfrom utf-8 [read_file $::root/$page]
}

# In Tcl the first quantifier makes a whole pattern greedy or not, hence the lazy ones here.
proc blocks {page heading} {
  if {![regexp "\n#+? ${heading}\n(.*?)(?:\n##|\$)" [page_text $page] -> section]} {
    error "$page has no heading \"$heading\""
  }
  set found {}
  foreach {- language body} [regexp -all -inline {```(\w+?)\n(.*?)```} $section] {
    lappend found $language $body
  }
  return $found
}

proc block {page heading language} {
  dict get [blocks $page $heading] $language
}

proc follow {page heading} {
  set output ""
  foreach {language body} [blocks $page $heading] {
    if {$language eq "sh"} {
      set output [sh $body]
    } elseif {[regexp {^# (\S+\.py)\n} $body -> name]} {
      write_file $name $body
    } else {
      write_file app.[dict get {c c js mjs python py tcl tcl} $language] $body
    }
  }
  lindex [split $output \n] end
}

proc do_page_test {page heading} {
  follow $page $heading
  lassign [lrange [blocks $page $heading] end-1 end] language program
  set shown [lmap {- line} [regexp -all -inline -line {\);? +(?:#|//) (.*)$} $program] {set line}]
  set command [dict get {js {node app.mjs} python {python3 app.py}} $language]
  do_test "the manual's example: $heading" [list apply {{command} {lines [run {*}$command]}} \
    $command] $shown
}

# Whichever test file asks first follows the manual in a checkout, and then removes the checkout.
proc packages {} {
  set folder $::env(TEST_SCRATCH)/packages
  set checkout [file normalize checkout]
  copy_checkout $checkout
  run flock $folder.lock sh -ec "test -d '$folder' && exit
    cd '$checkout'
    [block doc/install.md {Build the packages} sh]
    mv build/dist '$folder'"
  file delete -force $checkout
  return $folder
}

proc activate_new_python {python} {
  run $python -m venv --without-pip --system-site-packages venv
  set ::env(PATH) [file normalize venv/bin]:$::search_path
}

proc readme_block {language} {
  lindex [regexp -inline "```$language\n(.*?)```" [page_text README.md]] 1
}

# Returns the statements of the README's first SQL block, and the `-- ` lines that follow them.
proc readme_example {} {
  set example [readme_block sql]
  sqlite3 parser :memory:
  set statement ""
  set after_statement 0
  foreach line [split $example \n] {
    if {[regexp {^--(?: (.*))?$} $line -> result]} {
      if {$after_statement} {lappend results $result}
    } elseif {$line eq "" || [string match .* $line]} {
      set after_statement 0
    } else {
      append statement $line\n
      set after_statement [parser complete $statement]
      if {$after_statement} {
        lappend statements $statement
        set statement ""
      }
    }
  }
  parser close
  list $statements $results
}

# A NULL alone is an empty line, which the README does not show.
proc lines {text} {
  lsearch -all -inline -not -exact [split $text \n] ""
}

proc do_example_test {name command} {
  lassign [readme_example] statements results
  do_test "$name runs the README's example" [list apply {{command} {lines [run {*}$command]}} \
    [concat $command $statements]] [lines [join $results \n]]
}

proc exported {file {option -D}} {
  lines [run nm $option --defined-only --format=just-symbols $file]
}
