# The C and C++ library: `make install PREFIX=...`, its header and its tests.

PREFIX ?= /usr/local
# The Cargo profile of `library`, `install` and `test-c-slow`: release or dev.
PROFILE ?= release

CBINDGEN_VERSION := 0.29.4
CBINDGEN := .tools/cbindgen-$(CBINDGEN_VERSION)/bin/cbindgen

C_VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
C_ABI := $(basename $(C_VERSION))
C_OUT = $(TARGET)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
ifeq ($(shell uname),Darwin)
C_SHARED := libtoolberth.dylib
C_SONAME := libtoolberth.$(C_ABI).dylib
else
C_SHARED := libtoolberth.so
C_SONAME := libtoolberth.so.$(C_ABI)
endif

.PHONY: library install header lint-header test-c test-c-slow

# Leaves both libraries in $(C_OUT), where programs can link to them and run.
library:
	cargo rustc --locked -p toolberth-ffi --lib --profile $(PROFILE) -- --print 'native-static-libs=$(C_OUT)/libtoolberth.libs'
	ln -sf $(C_SHARED) '$(C_OUT)/$(C_SONAME)'

install: C_PREFIX = $(if $(filter /%,$(firstword $(PREFIX))),,$(CURDIR)/)$(PREFIX)
install: C_ROOT = $(DESTDIR)$(C_PREFIX)
install: C_FILL = sed -e 's|@PREFIX@|$(C_PREFIX)|;s|@VERSION@|$(C_VERSION)|;s|@ABI@|$(C_ABI)|;s|@SONAME@|$(C_SONAME)|' \
	-e "s|@SYSTEM_LIBS@|$$(cat '$(C_OUT)/libtoolberth.libs')|"
install: library
	install -d '$(C_ROOT)/include' '$(C_ROOT)/lib/pkgconfig' '$(C_ROOT)/lib/cmake/toolberth'
	install -m 644 include/toolberth.h include/toolberth.hpp '$(C_ROOT)/include'
	install -m 644 '$(C_OUT)/libtoolberth.a' '$(C_ROOT)/lib'
	install -m 755 '$(C_OUT)/$(C_SHARED)' '$(C_ROOT)/lib/$(C_SONAME)'
	ln -sf $(C_SONAME) '$(C_ROOT)/lib/$(C_SHARED)'
	$(C_FILL) ffi/install/toolberth.pc.in > '$(C_ROOT)/lib/pkgconfig/toolberth.pc'
	for file in toolberth-config.cmake toolberth-config-version.cmake; do \
		$(C_FILL) ffi/install/$$file.in > '$(C_ROOT)/lib/cmake/toolberth/'$$file || exit; done

$(CBINDGEN):
	cargo install --quiet --locked --debug --root $(dir $(@D)) --version $(CBINDGEN_VERSION) cbindgen

header: $(CBINDGEN)
	$(CBINDGEN) --quiet --config ffi/cbindgen.toml --output include/toolberth.h ffi/src/lib.rs

lint-header: $(CBINDGEN)
	$(CBINDGEN) --quiet --config ffi/cbindgen.toml ffi/src/lib.rs | diff -u include/toolberth.h - \
		|| { echo 'include/toolberth.h is stale: run `make api`' >&2; exit 1; }

# Always the dev profile, which alone can force a panic.
test-c: fixtures
	$(MAKE) library PROFILE=dev
	$(PYTHON) tests/c/run.py '$(TARGET)/debug/$(C_SHARED)'

# Linux. Needs valgrind, CMake, pkg-config, curl and Node.
test-c-slow: fixtures $(VENV_READY) $(PEERS_READY) $(NODE_READY)
	$(PYTHON) tests/c/slow.py $(PROFILE) $(VENV)/bin $(NODE_BIN)
