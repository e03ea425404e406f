# Release 0.1.0, the last to write format 1, built from the repository's history for upgrade.test.

RELEASE_COMMIT = d91960f5e9028e9e373cc905cd362c51fcee4fb3
RELEASE = $(BUILD)/release-0.1.0
export TEST_RELEASE = $(abspath $(RELEASE))/build

test test-asan coverage: $(if $(filter test/upgrade.test,$(TEST_FILES)),$(RELEASE)/built)

$(RELEASE)/built:
	@.ci/need $(BUILD_PACKAGES) git
	@mkdir -p $(@D)
	@git archive -o $(@D)/source.tar $(RELEASE_COMMIT) Makefile src ext || \
	  { echo 'upgrade.test builds release 0.1.0 from history, so it needs a full clone'; false; }
	@tar -x -C $(@D) -f $(@D)/source.tar
	@$(MAKE) -s -C $(@D) BUILD=build CFLAGS=-O0 build/ttlstore.$(SUFFIX) build/tiny/ttlstore.$(SUFFIX)
	@touch $@
