// swift-tools-version: 6.0

import PackageDescription

let package = Package(
    name: "Runner",
    platforms: [.macOS(.v14)],
    dependencies: [.package(name: "toolberth", path: "../../..")],
    targets: [.executableTarget(name: "Runner", dependencies: [.product(name: "Toolberth", package: "toolberth")])]
)
