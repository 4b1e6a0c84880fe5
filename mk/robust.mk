# Fuzzing and the soak. The fuzz targets have the layout of cargo-fuzz, but need only stable Rust and a C++ compiler.

.PHONY: fuzz fuzz-build fuzz-instrumented soak soak-short

FUZZ_TARGETS := $(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs)))
FUZZ_SECONDS ?= 600
FUZZ_TRIPLE = $(shell rustc --print host-tuple)
FUZZ_CARGO = cargo build --manifest-path fuzz/Cargo.toml --target-dir fuzz/target --target $(FUZZ_TRIPLE)
FUZZ_COVERAGE := -Cpasses=sancov-module \
	$(addprefix -Cllvm-args=-sanitizer-coverage-,level=4 inline-8bit-counters pc-table trace-compares)

# The targets get the versions that the product is built with.
fuzz/Cargo.lock: Cargo.lock
	cp $< $@

fuzz-build: fuzz/Cargo.lock
	RUSTFLAGS="--cfg fuzzing" $(FUZZ_CARGO)

fuzz-instrumented: fuzz/Cargo.lock
	RUSTFLAGS="--cfg fuzzing $(FUZZ_COVERAGE)" $(FUZZ_CARGO) --release

fuzz: $(addprefix fuzz-run-,$(FUZZ_TARGETS))

fuzz-run-%: fuzz-instrumented
	mkdir -p fuzz/corpus/$* fuzz/artifacts/$*
	fuzz/target/$(FUZZ_TRIPLE)/release/$* fuzz/corpus/$* fuzz/seeds/$* -dict=fuzz/words.dict \
		-artifact_prefix=fuzz/artifacts/$*/ -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1

SOAK_SEED ?= 1

soak: fixtures
	cargo run --locked --release -p toolberth-soak -- $(RAW_SERVER) --seed $(SOAK_SEED) --servers 40 --calls 1000000 --seconds 600

soak-short: fixtures
	cargo run --locked -p toolberth-soak -- $(RAW_SERVER) --seed $(SOAK_SEED) --servers 10 --calls 10000 --seconds 8
