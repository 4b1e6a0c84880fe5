# `make demo` and `make test` set up all that they need. `.ci/run` runs every other suite too.

TARGET := $(or $(CARGO_TARGET_DIR),$(CURDIR)/target)
export FIXTURE_SERVER := $(TARGET)/debug/fixture-server
export RAW_SERVER := $(TARGET)/debug/raw-server

include mk/tools.mk

.PHONY: test test-rust fixtures lint lint-rust api lint-api
.NOTPARALLEL:

test: test-rust test-c test-python

# The guide's examples call a real server.
test-rust: fixtures $(VENV_READY)
	PATH="$$PATH:$(CURDIR)/$(VENV)/bin" cargo test --locked -p toolberth -p toolberth-tests -p toolberth-cli

fixtures:
	cargo build --locked -p toolberth-tests --bins

lint: lint-rust lint-python lint-api

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

XTASK = PATH="$(CURDIR)/$(VENV)/bin:$$PATH" cargo run --quiet --locked -p xtask --

# Writes the bindings' plain methods and types, and their reference, from the core.
api: $(VENV_READY)
	$(XTASK)
	$(MAKE) header

lint-api: $(VENV_READY) lint-header
	$(XTASK) --check

include $(filter-out mk/tools.mk,$(wildcard mk/*.mk))
