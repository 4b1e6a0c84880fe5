# Type-checks for macOS and Windows on a Linux machine. CROSS_CARGO must have both standard libraries.

CROSS_CARGO ?= cargo
CROSS_TARGETS := aarch64-apple-darwin x86_64-pc-windows-msvc

.PHONY: check-cross
check-cross:
	for target in $(CROSS_TARGETS); do \
		PYO3_NO_PYTHON=1 CARGO_TARGET_DIR=$(TARGET)/cross \
			$(CROSS_CARGO) clippy --locked --workspace --all-targets --target $$target -- -D warnings || exit 1; \
	done
