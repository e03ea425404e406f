# make test-cluster  three dqlite nodes on loopback, through ROUNDS failures; SEED picks the writes
# make ci-cluster    the same with each kind of failure once
#
# The nodes run the program that doc/replication.md shows.

CLUSTER = $(abspath $(BUILD))/cluster
CLUSTER_SHIM = $(CLUSTER)/vfs.$(SUFFIX)

.PHONY: test-cluster ci-cluster cluster-packages
test-cluster: ROUNDS = 30
ci-cluster: ROUNDS = 5
test-cluster ci-cluster: SEED = 1
test-cluster ci-cluster: TEST_FILES = $(sort $(wildcard test/cluster/$(or $(FILE),*).test))
test-cluster ci-cluster: cluster-packages
	@$(MAKE) -s $(CLUSTER_SHIM)
	@$(MAKE) -s BUILD='$(CLUSTER)' CFLAGS='-O0 -g' CPPFLAGS='$(TINY)' '$(CLUSTER)/libttlstore.a'
	+$(call run_tests,$(BUILD),TEST_TOOLS='$(CLUSTER)' TEST_ROUNDS=$(ROUNDS) TEST_SEED=$(SEED))

$(CLUSTER_SHIM): test/cluster/vfs.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) $(SHARED_FLAGS) -fvisibility=default -o $@ $< -ldqlite $(LDFLAGS)

cluster-packages:
	@.ci/need $(BUILD_PACKAGES) libdqlite-dev go-dqlite libfaketime

# The manual's program is linted like any other source.
lint: $(BUILD)/lint/$(BUILD)/cluster/node.c.ok
$(BUILD)/lint/$(BUILD)/cluster/node.c.ok $(BUILD)/lint/test/cluster/vfs.c.ok: | cluster-packages

$(BUILD)/cluster/node.c: doc/replication.md
	@mkdir -p $(@D)
	@sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< >$@
