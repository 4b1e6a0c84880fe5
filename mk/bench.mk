# The benchmark, for Linux. ARGS goes to the driver: `make bench ARGS='-w text,image -r rust,rmcp'`.

.PHONY: bench bench-smoke bench-build

SWIFT ?= swift
BENCH_SWIFT = $(if $(shell command -v $(firstword $(SWIFT))),$(SWIFT))
BENCH_PROFILE = release
BENCH_FOLDER = $(if $(filter dev,$(BENCH_PROFILE)),debug,release)
BENCH_OUT = $(TARGET)/$(BENCH_FOLDER)/bench
BENCH_C = -O2 -Wall -Wextra -Iinclude -L$(BENCH_OUT) -ltoolberth -Wl,-rpath,$(BENCH_OUT)
BENCH_SWIFT_BUILD = $(BENCH_SWIFT) build --package-path bench/runners/swift --configuration $(BENCH_FOLDER)
BENCH_DRIVER = $(PEERS)/bin/python bench/driver --swift '$(BENCH_SWIFT)'

bench: bench-build
	$(BENCH_DRIVER) $(ARGS)

bench-smoke: BENCH_PROFILE = dev
bench-smoke: bench-build
	$(BENCH_DRIVER) --smoke $(ARGS)

# Stock rmcp is built apart, so that it gets none of the features that toolberth turns on in serde_json.
bench-build: $(VENV_READY) $(PEERS_READY) $(AGENTS_READY) $(NODE_READY)
	cargo build --locked --profile $(BENCH_PROFILE) -p toolberth-bench-rmcp
	cargo build --locked --profile $(BENCH_PROFILE) -p toolberth-bench -p toolberth-cli -p toolberth-ffi -p toolberth-python \
		$(if $(BENCH_SWIFT),-p toolberth-swift)
	rm -rf $(BENCH_OUT)
	mkdir -p $(BENCH_OUT)/toolberth
	cp bindings/python/toolberth/*.py $(BENCH_OUT)/toolberth
	cp $(BENCH_OUT)/../libtoolberth_python.so $(BENCH_OUT)/toolberth/_native.abi3.so
	cp $(BENCH_OUT)/../libtoolberth.so $(BENCH_OUT)
	ln -s libtoolberth.so $(BENCH_OUT)/$(C_SONAME)
	$(CC) -std=gnu11 -o $(BENCH_OUT)/c bench/runners/c/runner.c $(BENCH_C)
	$(CXX) -std=c++17 -o $(BENCH_OUT)/cpp bench/runners/c/runner.cpp $(BENCH_C)
	$(if $(BENCH_SWIFT),cp $(BENCH_OUT)/../libtoolberth_swift.so $(BENCH_OUT))
	$(if $(BENCH_SWIFT),$(BENCH_SWIFT_BUILD) -Xlinker -L$(BENCH_OUT) -Xlinker -rpath -Xlinker $(BENCH_OUT))
	$(if $(BENCH_SWIFT),cp bench/runners/swift/.build/$(BENCH_FOLDER)/Runner $(BENCH_OUT)/swift)
