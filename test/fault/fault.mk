# make test-faults  the short forms of the fixtures and fuzzers, with sanitizers
# make soak         their long forms, and the model test scaled up
# make coverage     the lines and branches of src/ and ext/ that the Tcl suite and fixtures reach
#
# FAULT='crash fuzz-text' runs only those, and SQLITE=prefix works as it does for `make test`. In a
# soak, FUZZ_SECONDS is each fuzzer's time, and SAMPLES the faults tried in each setting of a sweep.

FIXTURES = $(basename $(notdir $(wildcard test/fault/*.c)))
FUZZERS = fuzz-shadow fuzz-calls fuzz-text
FAULT_PACKAGES = $(BUILD_PACKAGES) clang libclang-rt-dev
FAULT_JOBS = 2
FUZZ_SECONDS = 600
COVERAGE = $(BUILD)/fault/coverage/counted

# $(call run_faults,FORM,PROGRAMS)
run_faults = @$(MAKE) -s -k -j$(FAULT_JOBS) -Otarget FORM=$(1) $(addprefix run-,$(or $(FAULT),$(2)))

.PHONY: test-faults soak coverage
test-faults:
	@.ci/need $(FAULT_PACKAGES)
	+$(call run_faults,short,$(FIXTURES) $(FUZZERS))

soak:
	@.ci/need $(FAULT_PACKAGES)
	+$(call run_faults,long,$(FUZZERS) $(FIXTURES) model)

# With no sanitizer to slow them, the sweeps try more of their faults.
coverage:
	@.ci/need gcovr
	@rm -f $(COVERAGE)/*.gcda $(COVERAGE)/tiny/*.gcda
	+$(call run_tests,$(COVERAGE))
	+$(call run_faults,coverage,$(FIXTURES)) SAMPLES=30
	@gcovr --filter src/ --filter ext/ --print-summary --html-details $(COVERAGE)/report.html \
	  --exclude-lines-by-pattern ' *TTL_ASSERT\(.*' \
	  --fail-under-line 95 --fail-under-branch 90 $(COVERAGE)
	@echo 'Each line is in $(COVERAGE)/report.html'

# ---- Libraries ----
# A form has a folder for each kind of instrumentation, with libraries and programs in it.

FORM = short
FAULTS = $(BUILD)/fault/$(FORM)
IS_LONG = $(filter long,$(FORM))

# The short forms would spend longer optimizing than they would gain.
OPTIMIZE = $(if $(IS_LONG),-O1,-O0)
FLAGS_address = $(SANITIZE) $(OPTIMIZE)
FLAGS_thread = -DTTL_ASSERTS -fsanitize=thread $(OPTIMIZE)
FLAGS_fuzz = $(FLAGS_address) -fsanitize=fuzzer-no-link
FLAGS_plain = $(if $(IS_LONG),,-O0)
FLAGS_counted = --coverage -fprofile-update=atomic -O0 -Wl,--exclude-libs,libgcov.a

define instrument
$(1)/ttlstore.$(SUFFIX): VARIANT = $(FLAGS_$(notdir $(1)))
$(1)/tiny/ttlstore.$(SUFFIX): VARIANT = $(FLAGS_$(notdir $(1))) $(TINY)
endef
SANITIZED = $(FAULTS)/address $(FAULTS)/thread $(FAULTS)/fuzz
$(foreach folder,$(SANITIZED) $(FAULTS)/plain $(COVERAGE),$(eval $(call instrument,$(folder))))
$(addsuffix /%,$(SANITIZED)): private override CC = clang

# A broken copy has an access.c of its own, which the compiler finds first.
BROKEN_SOURCE = ext/host/access.c
BROKEN = $(patsubst test/fault/%.sed,$(FAULTS)/%/ttlstore.$(SUFFIX),$(wildcard test/fault/broken/*))
$(BROKEN): VARIANT = -O0 $(TINY)
$(foreach library,$(BROKEN),$(eval $(library): $(dir $(library))$(BROKEN_SOURCE)))
$(FAULTS)/broken/%/$(BROKEN_SOURCE): test/fault/broken/%.sed $(BROKEN_SOURCE)
	@mkdir -p $(@D)
	sed -f $^ >$@
	! cmp -s $@ $(BROKEN_SOURCE) || { echo '$< no longer changes anything'; rm $@; false; }

# ---- Programs ----
# Their own code is compiled once, and linked with the runtime that a library needs.

OBJECTS = $(BUILD)/fault/objects
# Forging a row takes the engine's own encoders.
ENCODERS = $(basename $(wildcard src/base/*.c)) src/store/layout src/store/state
KIT = $(patsubst %,$(OBJECTS)/%.o,test/fault/kit/sql test/fault/kit/forge $(ENCODERS))
FIXTURE_KIT = $(KIT) $(patsubst %,$(OBJECTS)/test/fault/kit/%.o,fixture scenes sweep)

$(OBJECTS)/%.o: %.c $(wildcard test/fault/*/*.h) $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) -O0 -c -o $@ $<

# $(call link_program,FLAGS)
link_program = mkdir -p $(@D) && $(CC) $(1) -pthread -rdynamic -o $@ $^ -lsqlite3 -ldl $(LDFLAGS)
# Short stack traces and a small quarantine make allocation, which is most of the work, far quicker.
run_program = $(USE_SQLITE) FORM=$(FORM) TEST_LIBRARIES='$(abspath $(<D))' TEST_SUFFIX=$(SUFFIX) \
  TEST_DATA='$(abspath test)' TSAN_OPTIONS=halt_on_error=1 \
  ASAN_OPTIONS="malloc_context_size=4:quarantine_size_mb=8:$$ASAN_OPTIONS" $<

# So many writes would take too long under a sanitizer.
KIND_bulk = plain
KIND_threads = thread
folder_of = $(if $(filter coverage,$(FORM)),$(COVERAGE),$(FAULTS)/$(or $(KIND_$(1)),address))

define fixture
$(2)/$(1): $(OBJECTS)/test/fault/$(1).o $(FIXTURE_KIT)
	$$(call link_program,$$(FLAGS_$(notdir $(2))))
run-$(1): $(2)/$(1) $(2)/$(if $(filter bulk,$(1)),,tiny/)ttlstore.$(SUFFIX)
	@echo '== $(1)'; $$(run_program)
endef
$(foreach name,$(FIXTURES),$(eval $(call fixture,$(name),$(call folder_of,$(name)))))
run-lockless: $(BROKEN)

# The test of the map has it linked in, with tiny sizes.
$(call folder_of,map)/map: $(wildcard src/lsm/*.c)
$(call folder_of,map)/map: LDFLAGS += $(BASE_FLAGS) -g $(TINY)

$(FAULTS)/fuzz/fuzz-%: $(OBJECTS)/test/fault/fuzz/%.o $(OBJECTS)/test/fault/fuzz/input.o $(KIT)
	$(call link_program,$(SANITIZE) -fsanitize=fuzzer)

# The long form keeps its corpus from run to run. A finding is saved beside the program.
FUZZ_FLAGS = -len_control=0 -max_len=160 -timeout=60 -dict=test/fault/fuzz/text.dict \
  -artifact_prefix=$<- $(if $(IS_LONG),-max_total_time=$(FUZZ_SECONDS) $<.corpus,\
  -max_total_time=3 -seed=1)
$(addprefix run-,$(FUZZERS)): run-%: $(FAULTS)/fuzz/% $(FAULTS)/fuzz/tiny/ttlstore.$(SUFFIX)
	@echo '== $*'; mkdir -p $<.corpus; $(run_program) $(FUZZ_FLAGS) 2>$<.log || \
	  { tail -n 80 $<.log; echo '0 passed, 1 failed'; false; }
	@tail -n 1 $<.log; echo '1 passed, 0 failed'

run-model:
	+@TTLSTORE_ROUNDS=$${TTLSTORE_ROUNDS:-10} $(MAKE) -s test FILE='$(wildcard test/model*.test)'

.PHONY: $(addprefix run-,$(FIXTURES) $(FUZZERS) model)
.PRECIOUS: $(OBJECTS)/%.o
