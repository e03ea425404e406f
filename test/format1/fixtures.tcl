# How release 0.1.0 wrote the databases in this folder. One that exists is never written again.
# To add one, add a line below and run:
#
#   make build/release-0.1.0/built && make test TEST_FILES=test/format1/fixtures.tcl

source $root/test/format1/workload.tcl

foreach {name settings} {
  restores {nodes normal steps 60 keys 40
            last {bulk set set backup set restore restore set renew restore}}
  stepped {options {clock=wall, history='2m'} steps 120 keys 20
           last {bulk backup step_back claim set backup step_back renew restore claim}}
  late {options {late=apply, history=60, jitter=20%} steps 350 keys 12}
  limited {options {max_keys=25, max_bytes='20KB'} steps 100 keys 40
           last {bulk backup set restore set set claim claim claim}}
  deep {steps 80 keys 150 last {bulk backup restore set restore}}
  normal {options history=none nodes normal steps 0 keys 110 padding 1300
          last {bulk backup set delete restore set claim}}
} {
  set path $root/test/format1/$name.db
  if {[file exists $path]} continue
  do_test "$name.db is written" {
    random::start $name
    workload::write $path {*}$settings
    file exists $path
  } 1
}
