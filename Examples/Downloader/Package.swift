// swift-tools-version: 6.2
import PackageDescription

let package: Package = Package(
    name: "Downloader",
    dependencies: [.package(name: "proviso", path: "../..")],
    targets: [
        .target(name: "Downloader", dependencies: [.product(name: "Proviso", package: "proviso")]),
        .executableTarget(
            name: "download", dependencies: ["Downloader", .product(name: "Proviso", package: "proviso")]),
        .testTarget(
            name: "DownloaderTests",
            dependencies: [
                "Downloader", .product(name: "Proviso", package: "proviso"),
                .product(name: "ProvisoTesting", package: "proviso"),
            ]),
    ]
)
