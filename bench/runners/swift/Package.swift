// swift-tools-version: 6.0

import PackageDescription

let package = Package(
    name: "Runner",
    platforms: [.macOS(.v14)],
    dependencies: [.package(name: "toolberth", path: "../../..")],
    targets: [
        .executableTarget(
            name: "Runner",
            dependencies: [.product(name: "Toolberth", package: "toolberth")],
            // Swift 6.0's Observation library for Linux refers to a symbol that its runtime does not export.
            linkerSettings: [.unsafeFlags(["-Xlinker", "--allow-shlib-undefined"], .when(platforms: [.linux]))]
        )
    ]
)
