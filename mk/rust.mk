# Rust suites that need system packages or real servers. Linux only.

RUST_TESTS := cargo test --locked -p toolberth -p toolberth-tests -p toolberth-cli --test rust -- --ignored
SEARCH_READY := .tools/search/.ready

.PHONY: test-rust-slow test-keyring test-cli-sign-in test-manual test-crate

# Needs dbus and gnome-keyring. The keyring is a new one in a temporary folder, never the user's.
test-keyring:
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	DBUS_SESSION_BUS_ADDRESS=unix:path=$$scratch/no-bus $(RUST_TESTS) secrets::busless_ && \
	XDG_DATA_HOME=$$scratch XDG_RUNTIME_DIR=$$scratch dbus-run-session -- sh -ec '\
		printf test | gnome-keyring-daemon --unlock --components=secrets >/dev/null; \
		$(RUST_TESTS) ::keyring_'

# Also needs zsh, fish and tcsh. Nushell is tried if `nu` is on the PATH.
test-rust-slow: $(SEARCH_READY) test-keyring
	$(RUST_TESTS) --nocapture ::slow_

$(SEARCH_READY): $(wildcard tests/search/*.py tests/search/package.json tests/search/*.txt)
	$(PYTHON) tests/search/catalogs.py
	touch $@

test-cli-sign-in: fixtures $(PEERS_READY)
	cargo test --locked -p toolberth -p toolberth-tests -p toolberth-cli --test cli -- --ignored

test-manual:
	CARGO_TARGET_DIR=$(TARGET) $(PYTHON) tests/manual/run.py

# The crate as crates.io would get it, and without its optional parts.
test-crate: fixtures $(VENV_READY)
	cargo publish --quiet --dry-run --allow-dirty --locked -p toolberth
	cargo clippy --locked -p toolberth --no-default-features -- -D warnings
	PATH="$$PATH:$(CURDIR)/$(VENV)/bin" cargo test --locked -p toolberth --no-default-features --doc
	cargo test --locked -p toolberth --no-default-features --test without_features
