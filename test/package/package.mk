# make lint-packages     the linters on the packages and their tests, and the packages' types
# make test-packages     every package and adapter, installed outside a checkout
# make test-cross        gcc and clang, Windows under Wine, and other processors under qemu
# make test-replication  Litestream, and the same statements on two databases
# make ci-packages       all of that but for test-cross
# make bench-site        Cache beside diskcache, and a Django site on four kinds of cache
#
# Each installs what it needs from Debian, npm and, with micromamba, conda-forge.

TOOLS = $(abspath $(BUILD))/tools
NODE_TOOLS = $(TOOLS)/npm/node_modules
BETTER_SQLITE3 = $(NODE_TOOLS)/better-sqlite3/build/Release/better_sqlite3.node
LITESTREAM = $(TOOLS)/litestream/bin/litestream
NEW_NODE = $(TOOLS)/node/bin/node
NEW_PYTHON = $(TOOLS)/python/bin/python3
SITE_PYTHON = $(TOOLS)/site/bin/python3

PYTHON_PACKAGES = git python3-build python3-pip python3-venv python3-setuptools python3-wheel \
  python3-setuptools-whl python3-wheel-whl python3-sqlalchemy python3-alembic python3-django \
  python3-gunicorn mypy procps
CROSS_PACKAGES = gcc-mingw-w64-x86-64-win32 wine wine64 qemu-user \
  gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-linux-gnueabihf libc6-dev-armhf-cross \
  gcc-s390x-linux-gnu libc6-dev-s390x-cross

package_tests = $(patsubst %,test/package/%.test,$(1))
run_package_tests = $(call run_tests,$(BUILD),TEST_TOOLS='$(TOOLS)' TEST_PYTHON='$(PYTHON)' \
  TEST_NEW_PYTHON='$(NEW_PYTHON)' TEST_NEW_NODE='$(NEW_NODE)')

.PHONY: lint-packages test-packages test-cross test-replication ci-packages bench-site

lint-packages: $(NODE_TOOLS)
	@.ci/need flake8 mypy python3-asgiref
	$(PYTHON) -m flake8 --max-line-length 100 ext/python/*.py ext/python/sqlite_ttlstore \
	  test/package test/bench
	$(PYTHON) -m mypy --strict --config-file ext/python/pyproject.toml \
	  --cache-dir $(BUILD)/mypy ext/python/sqlite_ttlstore
	NODE_PATH='$(NODE_TOOLS)' $(NODE_TOOLS)/.bin/eslint --config test/package/eslint.config.cjs \
	  ext/node test/package
	$(NODE_TOOLS)/.bin/tsc --noEmit --strict --allowJs --checkJs --module node16 \
	  --baseUrl $(NODE_TOOLS)/@types --typeRoots $(NODE_TOOLS)/@types --types node \
	  ext/node/*.js ext/node/*.d.ts

test-packages: TEST_FILES = $(call package_tests,dist install python node)
test-packages: $(BETTER_SQLITE3) $(NEW_NODE) $(NEW_PYTHON)
	@.ci/need $(PYTHON_PACKAGES)
	+$(call run_package_tests)

test-cross: TEST_FILES = $(call package_tests,cross compilers)
test-cross: $(NODE_TOOLS)
	@.ci/need clang $(CROSS_PACKAGES)
	+$(call run_package_tests)

test-replication: TEST_FILES = $(call package_tests,litestream statements)
test-replication: $(LITESTREAM)
	+$(call run_package_tests)

ci-packages: TEST_FILES = $(call package_tests,dist install python node litestream statements)
ci-packages: lint-packages $(BETTER_SQLITE3) $(LITESTREAM) $(NEW_NODE) $(NEW_PYTHON)
	@.ci/need $(PYTHON_PACKAGES)
	+$(call run_package_tests)

bench-site: dist $(SITE_PYTHON)
	@.ci/need wrk procps
	$(SITE_PYTHON) -m pip install -q --root-user-action ignore --no-index --force-reinstall $(DIST)/*.whl
	cd $(BUILD) && $(SITE_PYTHON) -B $(CURDIR)/test/package/site/measure.py

$(NODE_TOOLS): test/package/package.json
	@$(NEED_NPM)
	mkdir -p $(@D)
	cp $< $(@D)
	cd $(@D) && npm install --ignore-scripts --no-audit --no-fund --loglevel error
	touch $@

# From source, against the headers of the installed Node.js; unoptimised, since it is only a host.
$(BETTER_SQLITE3): $(NODE_TOOLS)
	@.ci/need g++
	CFLAGS="-O0 -w" CXXFLAGS="-O0 -w" JOBS=2 MAKEFLAGS= \
	  npm_config_nodedir="$$(node -p 'path.resolve(process.execPath, "../..")')" \
	  npm --silent --prefix $(NODE_TOOLS)/better-sqlite3 run build-release >/dev/null

# Debian 12 has no Litestream or Valkey, no Node.js new enough for node:sqlite, and old frameworks.
from_conda_forge = micromamba create -q -y -p $(dir $(@D)) --override-channels -c conda-forge $(1)

$(LITESTREAM):
	$(call from_conda_forge,litestream=0.5)

$(NEW_NODE):
	$(call from_conda_forge,nodejs=24)

$(NEW_PYTHON):
	$(call from_conda_forge,django alembic gunicorn pip)

$(SITE_PYTHON):
	$(call from_conda_forge,django gunicorn pip diskcache redis-py hiredis valkey-server)
