# make test       every test; FILE=backup runs test/backup.test, ONLY='text' the tests so named
# make test-asan  the same under AddressSanitizer and UBSan
# make demo       a tour in the sqlite3 shell
#
# SKIP='growth cost' leaves files out. SQLITE=prefix runs any of them on the SQLite in prefix/bin and prefix/lib.

TEST_FILES = $(if $(FILE),$(patsubst %,test/%.test,$(basename $(notdir $(FILE)))),\
  $(filter-out $(SKIP:%=test/%.test),$(sort $(wildcard test/*.test))))
TEST_SHIM = $(BUILD)/shim.$(SUFFIX)
USE_SQLITE = $(if $(SQLITE),PATH='$(abspath $(SQLITE))/bin':"$$PATH" \
  LD_LIBRARY_PATH='$(abspath $(SQLITE))/lib')

# $(call run_tests,FOLDER,ENVIRONMENT) tests the libraries in FOLDER. Only a second make can build
# them, because the compiler may not be there until the packages are.
define run_tests
@.ci/need $(BUILD_PACKAGES) binutils sqlite3 tcl libsqlite3-tcl
@$(MAKE) -s $(if $(filter -j%,$(MAKEFLAGS)),,-j2) $(TEST_SHIM) $(1)/ttlstore.$(SUFFIX) $(1)/tiny/ttlstore.$(SUFFIX)
@$(USE_SQLITE) $(2) TEST_LIBRARIES='$(abspath $(1))' TEST_SHIM='$(abspath $(TEST_SHIM))' \
  tclsh test/run.tcl $(TEST_FILES)
endef

.PHONY: test test-asan demo
test:
	+$(call run_tests,$(BUILD))

# tclsh is not built with the sanitizer, so its runtime has to be loaded first.
test-asan:
	+$(call run_tests,$(BUILD)/asan,TEST_PRELOAD="$$($(CC) -print-file-name=libasan.so)")

demo:
	@.ci/need $(BUILD_PACKAGES) sqlite3
	@$(MAKE) -s $(LIBRARY)
	@$(USE_SQLITE) sqlite3 -bail -init /dev/null -cmd ".load '$(LIBRARY)'" :memory: <doc/demo.sql

$(TEST_SHIM): test/shim.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) $(SHARED_FLAGS) -fvisibility=default -o $@ $< $(LDFLAGS)
