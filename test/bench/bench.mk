# The benchmark, in three forms. ONLY="name ..." picks sections, and TRACE names an xz file of
# big-endian 32-bit keys. Each form writes its tables and its chart into $(BUILD)/bench/.

TRACE ?= ../shared/traces/web12.trace.xz
BENCH = $(BUILD)/bench/bench
BENCH_SOURCES = $(sort $(wildcard test/bench/*.c test/bench/kit/*.c))
BENCH_HEADERS = $(wildcard test/bench/*.h test/bench/kit/*.h)
BENCH_PACKAGES = libhiredis-dev sqlite3 xz-utils

.PHONY: bench bench-quick bench-smoke
bench: FORM = full
bench-quick: FORM = quick
bench-smoke: FORM = smoke

bench bench-quick bench-smoke:
	@.ci/need $(BUILD_PACKAGES) $(BENCH_PACKAGES)
	@$(MAKE) --no-print-directory -s $(LIBRARY) $(BENCH)
	@rm -rf $(BUILD)/bench/scratch
	@$(BENCH) $(FORM) $(LIBRARY) test/bench "$(TRACE)" $(BUILD)/bench $(ONLY)
	@rm -rf $(BUILD)/bench/scratch

$(BENCH): $(BENCH_SOURCES) $(BENCH_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) -o $@ $(BENCH_SOURCES) $(LDFLAGS) -lsqlite3 -lhiredis -lxxhash -lm
