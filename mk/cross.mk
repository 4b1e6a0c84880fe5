# Type-checks for macOS and Windows on a Linux machine. CROSS_CARGO must have both standard libraries.

CROSS_CARGO ?= cargo
CROSS_PACKAGES ?= --workspace
CROSS_TARGETS := aarch64-apple-darwin x86_64-pc-windows-msvc
# Nothing is linked, so ring's C code need not be compiled. Cargo skips a build script whose `links` name is configured.
RING_LINKS = ring_core_$(subst .,_,$(shell sed -n '/^name = "ring"$$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock))_

.PHONY: check-cross
check-cross:
	for target in $(CROSS_TARGETS); do \
		PYO3_NO_PYTHON=1 CARGO_TARGET_DIR=$(TARGET)/cross \
			$(CROSS_CARGO) clippy --locked $(CROSS_PACKAGES) --all-targets --target $$target \
			--config "target.$$target.$(RING_LINKS).rustc-link-lib=[]" -- -D warnings || exit 1; \
	done
