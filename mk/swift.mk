# The Swift package: its native library, its generated bridge and its tests.

SWIFT ?= swift
PREFIX ?= /usr/local
# The Cargo profile of `swift-library`, `install-swift`, `xcframework` and `test-swift-slow`: release or dev.
PROFILE ?= release
APPLE_TARGETS ?= aarch64-apple-darwin x86_64-apple-darwin

SWIFT_PROFILE_FOLDER = $(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
SWIFT_LIBRARY := libtoolberth_swift.$(if $(filter Darwin,$(shell uname)),dylib,so)
SWIFT_SOURCES := bindings/swift/Sources
SWIFT_GENERATED := $(TARGET)/swift-generated
SWIFT_GENERATOR ?= cargo run --quiet --locked --manifest-path bindings/swift/generator/Cargo.toml \
	--target-dir '$(TARGET)/swift-generator' --
SWIFT_OURS := Package.swift $(SWIFT_SOURCES)/Toolberth tests/swift \
	$(wildcard examples/swift/*/Package.swift examples/swift/*/Sources)

.PHONY: swift-library swift-dev-library install-swift xcframework test-swift test-swift-slow
.PHONY: swift-generated generate-swift lint-swift-generated lint-swift format-swift

swift-library:
	cargo build --locked -p toolberth-swift --profile $(PROFILE)

# Tests always use the dev profile, which alone can force a panic.
swift-dev-library:
	$(MAKE) swift-library PROFILE=dev

# For Linux. On macOS, use the XCFramework.
install-swift: swift-library
	install -d '$(DESTDIR)$(PREFIX)/lib'
	install -m 755 '$(TARGET)/$(SWIFT_PROFILE_FOLDER)/$(SWIFT_LIBRARY)' '$(DESTDIR)$(PREFIX)/lib'

# Needs Xcode, and `rustup target add` for each of APPLE_TARGETS.
xcframework:
	for target in $(APPLE_TARGETS); do \
		MACOSX_DEPLOYMENT_TARGET=14.0 cargo rustc --locked -p toolberth-swift --lib --crate-type staticlib \
			--profile $(PROFILE) --target $$target || exit; done
	mkdir -p '$(TARGET)/apple' dist
	lipo -create -output '$(TARGET)/apple/libtoolberth_swift.a' \
		$(foreach target,$(APPLE_TARGETS),'$(TARGET)/$(target)/$(SWIFT_PROFILE_FOLDER)/libtoolberth_swift.a')
	rm -rf dist/ToolberthNative.xcframework
	xcodebuild -create-xcframework -library '$(TARGET)/apple/libtoolberth_swift.a' \
		-output dist/ToolberthNative.xcframework

test-swift: fixtures swift-dev-library
	$(SWIFT) test -Xswiftc -warnings-as-errors -Xlinker -L'$(TARGET)/debug' -Xlinker -rpath -Xlinker '$(TARGET)/debug'

# Linux. The Launcher, the guide's examples in a new package, and a sign-in. Needs Node and git.
test-swift-slow: $(NODE_READY) $(PEERS_READY)
	SWIFT='$(SWIFT)' $(PYTHON) tests/swift/slow.py $(PROFILE) '$(abspath $(NODE_BIN))'

swift-generated: swift-dev-library
	$(SWIFT_GENERATOR) generate --language swift --no-format --metadata-no-deps --out-dir '$(SWIFT_GENERATED)' \
		'$(TARGET)/debug/$(SWIFT_LIBRARY)'

generate-swift: swift-generated
	cp '$(SWIFT_GENERATED)/ToolberthBridge.swift' $(SWIFT_SOURCES)/ToolberthBridge
	cp '$(SWIFT_GENERATED)/ToolberthFFI.h' $(SWIFT_SOURCES)/ToolberthFFI

lint-swift-generated: swift-generated
	diff -u $(SWIFT_SOURCES)/ToolberthBridge/ToolberthBridge.swift '$(SWIFT_GENERATED)' \
		&& diff -u $(SWIFT_SOURCES)/ToolberthFFI/ToolberthFFI.h '$(SWIFT_GENERATED)' \
		|| { echo 'The generated Swift is stale: run `make generate-swift`' >&2; exit 1; }

lint-swift:
	$(SWIFT) format lint --strict --recursive $(SWIFT_OURS)

format-swift:
	$(SWIFT) format --in-place --recursive $(SWIFT_OURS)
