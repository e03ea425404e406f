# make bench          the benchmark; doc/performance.md has its method and its variables
# make bench-quick    the same at a tenth of the size
# make bench-smoke    every section at a tiny size, to check that it runs and its answers are right
# make bench-publish  puts the results of `make bench` into doc/

BENCH = $(BUILD)/bench/bench
BENCH_SOURCES = $(sort $(wildcard test/bench/*.c test/bench/kit/*.c))
BENCH_HEADERS = $(wildcard test/bench/*.h test/bench/kit/*.h)

.PHONY: bench bench-quick bench-smoke bench-publish
bench: FORM = full
bench-quick: FORM = quick
bench-smoke: FORM = smoke

bench bench-quick bench-smoke:
	@.ci/need $(BUILD_PACKAGES) python3-diskcache xz-utils
	@$(MAKE) --no-print-directory -s $(LIBRARY) $(BENCH)
	@BUILD='$(BUILD)' SUFFIX=$(SUFFIX) PYTHON='$(PYTHON)' $(BENCH) $(FORM) $(ONLY)

bench-publish:
	awk -v results='$(BUILD)/bench/full' -f test/bench/publish.awk doc/performance.md \
	  >$(BUILD)/bench/performance.md
	cp $(BUILD)/bench/performance.md $(BUILD)/bench/full/performance.svg doc

$(BENCH): $(BENCH_SOURCES) $(BENCH_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) -o $@ $(BENCH_SOURCES) $(LDFLAGS) -lsqlite3 -lxxhash -lm
