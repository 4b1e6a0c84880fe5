// swift-tools-version: 6.0

import PackageDescription

// The native library is built by cargo and linked by name. docs/swift.md says how an app supplies it.
let appleFrameworks = ["CoreFoundation", "CoreServices", "Security", "SystemConfiguration"]

let package = Package(
    name: "toolberth",
    platforms: [.macOS(.v14)],
    products: [.library(name: "Toolberth", targets: ["Toolberth"])],
    targets: [
        .systemLibrary(name: "ToolberthFFI", path: "bindings/swift/Sources/ToolberthFFI"),
        .target(
            name: "ToolberthBridge",
            dependencies: ["ToolberthFFI"],
            path: "bindings/swift/Sources/ToolberthBridge",
            linkerSettings: appleFrameworks.map { .linkedFramework($0, .when(platforms: [.macOS])) }
        ),
        .target(name: "Toolberth", dependencies: ["ToolberthBridge"], path: "bindings/swift/Sources/Toolberth"),
        .testTarget(
            name: "ToolberthTests",
            dependencies: ["Toolberth"],
            path: "tests/swift/ToolberthTests",
            // Swift 6.0's Observation library for Linux refers to a symbol that its runtime does not export.
            linkerSettings: [.unsafeFlags(["-Xlinker", "--allow-shlib-undefined"], .when(platforms: [.linux]))]
        ),
    ]
)
