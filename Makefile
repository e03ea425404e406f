# `make` builds build/ttlstore.so and installs nothing. The included files add the other targets.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wconversion -Wshadow
BASE_FLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -pthread -Isrc -Iext $(WARNINGS) $(CPPFLAGS)

ifeq ($(shell uname -s),Darwin)
SUFFIX ?= dylib
SHARED_FLAGS ?= -dynamiclib -fPIC -fvisibility=hidden
else
SUFFIX ?= so
# Staying mapped makes loading cheap for a program that opens a connection for each request.
SHARED_FLAGS ?= -shared -fPIC -fvisibility=hidden -Wl,-z,nodelete
endif

# The other folders of ext/ hold the language packages.
FOLDERS = src/* ext/host ext/sql ext
SOURCES = $(foreach folder,$(FOLDERS),$(sort $(wildcard $(folder)/*.c)))
HEADERS = $(wildcard $(addsuffix /*.h,$(FOLDERS)))
VERSION = $(shell sed -n 's/.*define TTLSTORE_VERSION "\(.*\)"/\1/p' ext/ttlstore.h)
LIBRARY = $(BUILD)/ttlstore.$(SUFFIX)
BUILD_PACKAGES = gcc libc6-dev libsqlite3-dev libxxhash-dev

.PHONY: all lint clean
all: $(LIBRARY)

# Variants of the library for tests, each in a folder of its own. Tiny nodes make a few keys go
# through every kind of compaction. Only these variants check assertions.
SANITIZE = -O1 -DTTL_ASSERTS -fsanitize=address,undefined -fno-sanitize-recover=all
TINY = -DTTL_NODE_BYTES=256 -DTTL_ASSERTS
$(BUILD)/tiny/ttlstore.$(SUFFIX): VARIANT = $(TINY)
$(BUILD)/asan/ttlstore.$(SUFFIX): VARIANT = $(SANITIZE)
$(BUILD)/asan/tiny/ttlstore.$(SUFFIX): VARIANT = $(SANITIZE) $(TINY)

# The sources are compiled as one unit, so that the compiler can inline across them.
%/ttlstore.$(SUFFIX): $(SOURCES) $(HEADERS)
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(SOURCES) > $(@D)/unit.c
	$(CC) -iquote . $(BASE_FLAGS) $(CFLAGS) $(VARIANT) $(SHARED_FLAGS) -o $@ $(@D)/unit.c $(LDFLAGS)

# `make -j lint` is quicker. The Python, JavaScript and shell of the packages have `lint-packages`.
C_FILES = $(SOURCES) $(HEADERS) $(wildcard test/*.[ch] test/*/*.[ch] test/*/*/*.[ch])
LINT_FLAGS = $(BASE_FLAGS) -DTTL_ASSERTS
# The analyzer follows fewer paths than it would by default, which halves its time.
TIDY_FLAGS = $(LINT_FLAGS) -Xclang -analyzer-config -Xclang max-nodes=50000
lint: $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run -Werror $(C_FILES)
	shellcheck .ci/run .ci/need
	! grep -rn '#include <sqlite' src
	@awk -f test/layers.awk $(SOURCES) $(HEADERS)

$(BUILD)/lint/%.ok: % $(filter %.h,$(C_FILES)) .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(LINT_FLAGS) -Werror -fsyntax-only $<
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@

clean:
	rm -rf $(BUILD)

-include test/test.mk test/upgrade.mk test/bench/bench.mk test/fault/fault.mk test/cluster/cluster.mk ext/package.mk
