# make install       the library, a static library, the header and the Tcl package, under
#                    DESTDIR and PREFIX; `make uninstall` removes them
# make amalgamation  build/amalgamation/: all the source as ttlstore.c and ttlstore.h
# make dist          build/dist/: the amalgamation, a wheel, a source distribution, an npm tarball

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
TCLDIR ?= $(LIBDIR)/tcltk
PYTHON ?= /usr/bin/python3

AMALGAMATION = $(BUILD)/amalgamation
STATIC_LIBRARY = $(BUILD)/libttlstore.a
DIST = $(abspath $(BUILD))/dist
STAGE = $(BUILD)/stage
XXHASH = $(filter %/xxhash.h,$(shell $(CC) $(CPPFLAGS) -M -include xxhash.h -x c /dev/null))

# Node.js from anywhere but Debian brings its own npm, which Debian's would displace.
NEED_NPM = command -v npm >/dev/null || .ci/need npm

.PHONY: install uninstall amalgamation dist dist-amalgamation dist-python dist-node

LIBRARY_FILES = $(LIBRARY) $(STATIC_LIBRARY)
TCL_FILES = $(LIBRARY) $(BUILD)/pkgIndex.tcl ext/tcl/ttlstore.tcl
TCL_PACKAGE = $(DESTDIR)$(TCLDIR)/ttlstore

install: $(LIBRARY_FILES) $(TCL_FILES)
	mkdir -p '$(DESTDIR)$(LIBDIR)' '$(DESTDIR)$(INCLUDEDIR)' '$(TCL_PACKAGE)'
	install -m 644 $(LIBRARY_FILES) '$(DESTDIR)$(LIBDIR)'
	install -m 644 ext/ttlstore.h '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(TCL_FILES) '$(TCL_PACKAGE)'

uninstall:
	rm -f $(foreach file,$(notdir $(LIBRARY_FILES)),'$(DESTDIR)$(LIBDIR)/$(file)')
	rm -f '$(DESTDIR)$(INCLUDEDIR)/ttlstore.h'
	rm -rf '$(TCL_PACKAGE)'

$(BUILD)/pkgIndex.tcl: ext/tcl/pkgIndex.tcl.in ext/ttlstore.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# Made from the amalgamation, where the entry point is the only name that is not static.
$(STATIC_LIBRARY): $(AMALGAMATION)/ttlstore.c
	$(CC) $(BASE_FLAGS) $(CFLAGS) -fPIC -DSQLITE_CORE -c -o $(@:.a=.o) $<
	$(AR) rcs $@ $(@:.a=.o)

amalgamation: $(addprefix $(AMALGAMATION)/,ttlstore.c ttlstore.h xxhash-license.txt)

$(AMALGAMATION)/ttlstore.c: $(wildcard ext/amalgamation/*) $(SOURCES) $(HEADERS)
	@mkdir -p $(@D)
	awk -v xxhash='$(XXHASH)' -f ext/amalgamation/join.awk ext/amalgamation/prelude.h $(SOURCES) >$@

$(AMALGAMATION)/ttlstore.h: ext/ttlstore.h
	@mkdir -p $(@D)
	cp $< $@

# xxHash is compiled into the library, so its notice has to travel with every binary package.
$(AMALGAMATION)/xxhash-license.txt:
	@mkdir -p $(@D)
	sed '/\*\//q' '$(XXHASH)' >$@

.DELETE_ON_ERROR:

dist:
	@.ci/need $(BUILD_PACKAGES) python3-build python3-setuptools python3-wheel
	@$(NEED_NPM)
	rm -rf '$(DIST)' $(STAGE)
	mkdir -p '$(DIST)' $(STAGE)
	@$(MAKE) --no-print-directory dist-amalgamation dist-python dist-node
	@ls '$(DIST)'

dist-amalgamation: amalgamation
	tar -czf '$(DIST)/ttlstore-$(VERSION)-amalgamation.tar.gz' -C $(AMALGAMATION) ttlstore.c ttlstore.h

# `build` makes the wheel from the source distribution, which proves that one complete.
dist-python: amalgamation
	cp -R ext/python $(STAGE)
	cp -R README.md $(AMALGAMATION) $(STAGE)/python
	$(PYTHON) -m build --no-isolation --outdir '$(DIST)' $(STAGE)/python

# The tarball holds a built library, so it tells npm which machines can use it.
NPM_LIBC = $(if $(filter so,$(SUFFIX)),"libc[]=$(if $(shell getconf GNU_LIBC_VERSION),glibc,musl)")
dist-node: $(LIBRARY) amalgamation
	cp -R ext/node $(STAGE)
	cp README.md $(LIBRARY) $(AMALGAMATION)/xxhash-license.txt $(STAGE)/node
	cd $(STAGE)/node && os=$$(node -p process.platform) && cpu=$$(node -p process.arch) && \
	  npm pkg set version=$(VERSION) "os[]=$$os" "cpu[]=$$cpu" $(NPM_LIBC) && \
	  mv "$$(npm pack --silent)" "$(DIST)/sqlite-ttlstore-$(VERSION)-$$os-$$cpu.tgz"

-include test/package/package.mk
